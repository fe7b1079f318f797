#include "record/fork.h"

#include <gctrail/snapshot.h>

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROMPT_AGAIN_NS GCT_NS_PER_S

/* The runtime's prompt may run a whole collection on it. */
#define PROMPTER_STACK_BYTES (1U << 20)

static void (*_Atomic runtime_prompt)(void);

static struct gct_desk *map_shared_desk(struct gct_snapshots *snapshots)
{
    int fd = memfd_create(GCT_DESK_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return NULL;
    fd = gct_move_descriptor_high(fd);
    struct stat status;
    void *desk = MAP_FAILED;
    if (fchmod(fd, S_IRUSR | S_IWUSR) == 0 && gct_may_grow_file_to(sizeof(struct gct_desk)) &&
        ftruncate(fd, sizeof(struct gct_desk)) == 0 &&
        fcntl(fd, F_ADD_SEALS, GCT_DESK_SEALS) == 0 && fstat(fd, &status) == 0)
        desk = mmap(NULL, sizeof(struct gct_desk), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (desk == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    madvise(desk, sizeof(struct gct_desk), MADV_DONTFORK);
    snapshots->fd = fd;
    snapshots->device = status.st_dev;
    snapshots->inode = status.st_ino;
    return desk;
}

void gct_snapshots_prepare(struct gct_recorder *recorder)
{
    if (recorder->settings.heap == GCT_HEAP_OFF)
        return;
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    snapshots->fd = -1;
    atomic_store(&snapshots->last_end_ns, gct_now_ns(recorder));
    struct gct_desk *desk = map_shared_desk(snapshots);
    if (!desk) {
        gct_say("`gctrail snapshot` cannot reach this process: %s", gct_errno_text(errno));
        desk = gct_map_memory(sizeof *desk, false);
    }
    atomic_store(&snapshots->desk, desk);
}

/* A period counts from the last snapshot's end, so the program runs however long they take. */
static uint64_t ns_until_wanted(struct gct_recorder *recorder)
{
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    if (atomic_load(&snapshots->asked_by_runtime) ||
        atomic_load(&desk->asked) != atomic_load(&desk->served))
        return 0;
    if (recorder->settings.heap != GCT_HEAP_PERIOD)
        return GCT_FOREVER;
    uint64_t due = atomic_load(&snapshots->last_end_ns) + recorder->settings.heap_every;
    uint64_t now = gct_now_ns(recorder);
    return due > now ? due - now : 0;
}

static void prompt_runtime(struct gct_snapshots *snapshots)
{
    atomic_store(&snapshots->prompting_thread, gct_kernel_thread_id());
    void (*prompt)(void) = atomic_load(&runtime_prompt);
    if (prompt)
        prompt();
    atomic_store(&snapshots->prompting_thread, 0);
    gct_futex_wake_all(&snapshots->prompting_thread);
}

static void run_prompter(void *argument)
{
    struct gct_recorder *recorder = argument;
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    for (uint32_t bell = atomic_load(&desk->bell);
         !atomic_load(&snapshots->ended) && !atomic_load(&snapshots->suspended);
         bell = atomic_load(&desk->bell)) {
        uint64_t wait_ns = ns_until_wanted(recorder);
        if (wait_ns == 0)
            prompt_runtime(snapshots);
        gct_shared_futex_wait(&desk->bell, bell, wait_ns == 0 ? PROMPT_AGAIN_NS : wait_ns);
    }
}

static void start_prompter(struct gct_recorder *recorder)
{
    int error = gct_own_thread_start(&recorder->session.snapshots.prompter, "gctrail-heap",
                                     PROMPTER_STACK_BYTES, run_prompter, recorder);
    if (error)
        gct_say("snapshots wait for the program's own collections, because the thread that asks "
                "for them cannot start: %s",
                gct_errno_text(error));
}

void gct_snapshots_open(struct gct_recorder *recorder)
{
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    if (!desk)
        return;
    memcpy(desk->trace, recorder->session.file.path, sizeof desk->trace);
    atomic_store(&desk->is_open, true);
    start_prompter(recorder);
}

void gct_snapshots_suspend(struct gct_snapshots *snapshots)
{
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    if (!desk)
        return;
    atomic_store(&snapshots->suspended, true);
    gct_desk_ring(desk);
    gct_own_thread_await_end(&snapshots->prompter);
}

void gct_snapshots_resume(struct gct_recorder *recorder)
{
    if (atomic_exchange(&recorder->session.snapshots.suspended, false) &&
        gct_is_recording(recorder))
        start_prompter(recorder);
}

void gct_snapshots_forget(struct gct_snapshots *snapshots)
{
    if (atomic_load(&snapshots->desk) && snapshots->fd >= 0 &&
        gct_descriptor_is(snapshots->fd, snapshots->device, snapshots->inode))
        close(snapshots->fd);
}

void gct_snapshots_close(struct gct_snapshots *snapshots)
{
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    if (!desk)
        return;
    atomic_store(&snapshots->ended, true);
    atomic_store(&desk->is_open, false);
    gct_desk_ring(desk);
    gct_shared_futex_wake_all(&desk->served);
    gct_snapshots_forget(snapshots);
}

/* NULL unless snapshots are being taken. */
static struct gct_recorder *taking_recorder(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    return recorder && gct_wants(GCT_LEVEL_GC) && gct_is_own(recorder) &&
                   atomic_load(&recorder->session.snapshots.desk)
               ? recorder
               : NULL;
}

bool gct_snapshot_wanted(void)
{
    struct gct_recorder *recorder = taking_recorder();
    return recorder && ns_until_wanted(recorder) == 0;
}

bool gct_snapshot_due(bool prompted)
{
    struct gct_recorder *recorder = taking_recorder();
    if (recorder && !prompted && recorder->settings.heap == GCT_HEAP_MAJOR) {
        uint64_t count = atomic_fetch_add(&recorder->session.snapshots.collections, 1) + 1;
        if (count % recorder->settings.heap_every == 0)
            return true;
    }
    return gct_snapshot_wanted();
}

void gct_snapshot_ask(void)
{
    /* A forked child may have emitted nothing yet, and so have no desk. */
    gct_thread_attach();
    struct gct_recorder *recorder = taking_recorder();
    if (!recorder)
        return;
    atomic_store(&recorder->session.snapshots.asked_by_runtime, true);
    gct_desk_ring(atomic_load(&recorder->session.snapshots.desk));
}

void gct_snapshot_begin(void)
{
    gct_emit_snapshot_begin();
    struct gct_recorder *recorder = taking_recorder();
    if (!recorder)
        return;
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    atomic_store(&snapshots->ticket_being_served,
                 atomic_load(&atomic_load(&snapshots->desk)->asked));
}

void gct_snapshot_end(uint64_t objects, uint64_t references, uint64_t roots)
{
    gct_emit_snapshot_totals(objects, references, roots);
    gct_emit_snapshot_end();
    struct gct_recorder *recorder = taking_recorder();
    if (!recorder)
        return;
    struct gct_snapshots *snapshots = &recorder->session.snapshots;
    struct gct_desk *desk = atomic_load(&snapshots->desk);
    uint32_t ticket = atomic_load(&snapshots->ticket_being_served);
    if (ticket != atomic_load(&desk->served)) {
        /* Whoever asked will read the trace next. */
        gct_flush();
        if (!gct_is_recording(recorder))
            return;
        atomic_store(&desk->served, ticket);
        gct_shared_futex_wake_all(&desk->served);
    }
    atomic_store(&snapshots->asked_by_runtime, false);
    atomic_store(&snapshots->last_end_ns, gct_now_ns(recorder));
    gct_desk_ring(desk);
}

void gct_set_snapshot_prompt(void (*prompt)(void))
{
    atomic_store(&runtime_prompt, prompt);
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (prompt || !recorder || !gct_is_own(recorder))
        return;
    _Atomic uint32_t *prompting = &recorder->session.snapshots.prompting_thread;
    for (uint32_t thread = 0;
         (thread = atomic_load(prompting)) != 0 && thread != gct_kernel_thread_id();)
        gct_futex_wait(prompting, thread, GCT_FOREVER);
}
