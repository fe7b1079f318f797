/* Serves the snapshot request channel, and runs the thread that asks the runtime to collect. */
#include "record/snapshot_schedule.h"

#include "record/fork.h"

#include <gctrail/snapshot.h>

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUEST_AGAIN_NS GCT_NS_PER_S

/* The runtime's callback may run a whole collection on the requester's stack. */
#define REQUESTER_STACK_BYTES (1U << 20)

static void (*_Atomic collection_callback)(void);

static struct gct_snapshot_channel *map_shared_channel(struct gct_snapshot_schedule *snapshots)
{
    int fd = memfd_create(GCT_SNAPSHOT_CHANNEL_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return NULL;
    fd = gct_move_descriptor_high(fd);
    void *channel = MAP_FAILED;
    if (fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
        gct_may_grow_file_to(sizeof(struct gct_snapshot_channel)) &&
        ftruncate(fd, sizeof(struct gct_snapshot_channel)) == 0 &&
        fcntl(fd, F_ADD_SEALS, GCT_SNAPSHOT_CHANNEL_SEALS) == 0)
        channel = mmap(NULL, sizeof(struct gct_snapshot_channel), PROT_READ | PROT_WRITE,
                       MAP_SHARED, fd, 0);
    if (channel == MAP_FAILED) {
        close(fd);
        return NULL;
    }
    madvise(channel, sizeof(struct gct_snapshot_channel), MADV_DONTFORK);
    snapshots->descriptor = gct_descriptor_of(fd);
    return channel;
}

void gct_schedule_prepare(struct gct_recorder *recorder)
{
    if (recorder->settings.heap == GCT_HEAP_OFF)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    atomic_store(&snapshots->last_end_ns, gct_now_ns(recorder));
    struct gct_snapshot_channel *channel = map_shared_channel(snapshots);
    if (!channel) {
        gct_say("`gctrail snapshot` cannot reach this process: %s", gct_errno_text(errno));
        channel = gct_map_memory(sizeof *channel, false);
    }
    atomic_store(&snapshots->channel, channel);
}

/* A period counts from the end of the last snapshot, so that the program gets time to run however
 * long a snapshot takes. */
uint64_t gct_ns_until_snapshot_wanted(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (atomic_load(&snapshots->asked_by_runtime) ||
        atomic_load(&channel->asked) != atomic_load(&channel->served))
        return 0;
    if (recorder->settings.heap != GCT_HEAP_PERIOD)
        return GCT_FOREVER;
    uint64_t due = atomic_load(&snapshots->last_end_ns) + recorder->settings.heap_every;
    uint64_t now = gct_now_ns(recorder);
    return due > now ? due - now : 0;
}

static void request_collection(struct gct_snapshot_schedule *snapshots)
{
    atomic_store(&snapshots->requesting_thread, gct_kernel_thread_id());
    void (*prompt)(void) = atomic_load(&collection_callback);
    if (prompt)
        prompt();
    atomic_store(&snapshots->requesting_thread, 0);
    gct_futex_wake_all(&snapshots->requesting_thread);
}

static void run_requester(void *argument)
{
    struct gct_recorder *recorder = argument;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    for (uint32_t wake_counter = atomic_load(&channel->wake_counter);
         !atomic_load(&snapshots->ended) && !atomic_load(&snapshots->suspended);
         wake_counter = atomic_load(&channel->wake_counter)) {
        uint64_t wait_ns = gct_ns_until_snapshot_wanted(recorder);
        if (wait_ns == 0)
            request_collection(snapshots);
        gct_shared_futex_wait(&channel->wake_counter, wake_counter,
                              wait_ns == 0 ? REQUEST_AGAIN_NS : wait_ns);
    }
}

static void start_requester(struct gct_recorder *recorder)
{
    int error = gct_own_thread_start(&recorder->session.snapshots.requester, "gctrail-heap",
                                     REQUESTER_STACK_BYTES, run_requester, recorder);
    if (error)
        gct_say("snapshots wait for the program's own collections, because the thread that asks "
                "for them cannot start: %s",
                gct_errno_text(error));
}

void gct_schedule_open(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (!channel)
        return;
    memcpy(channel->trace, recorder->session.file.path, sizeof channel->trace);
    atomic_store(&channel->is_open, true);
    start_requester(recorder);
}

void gct_schedule_suspend(struct gct_snapshot_schedule *snapshots)
{
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (!channel)
        return;
    atomic_store(&snapshots->suspended, true);
    gct_channel_wake_recorder(channel);
    gct_own_thread_await_end(&snapshots->requester);
}

void gct_schedule_resume(struct gct_recorder *recorder)
{
    if (atomic_exchange(&recorder->session.snapshots.suspended, false) &&
        gct_is_recording(recorder))
        start_requester(recorder);
}

void gct_schedule_close(struct gct_snapshot_schedule *snapshots)
{
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (!channel)
        return;
    atomic_store(&snapshots->ended, true);
    atomic_store(&channel->is_open, false);
    gct_channel_wake_recorder(channel);
    gct_shared_futex_wake_all(&channel->served);
    gct_descriptor_close(&snapshots->descriptor);
}

void gct_set_snapshot_prompt(void (*prompt)(void))
{
    atomic_store(&collection_callback, prompt);
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (prompt || !recorder || !gct_belongs_to_this_process(recorder))
        return;
    _Atomic uint32_t *requesting = &recorder->session.snapshots.requesting_thread;
    for (uint32_t thread = 0;
         (thread = atomic_load(requesting)) != 0 && thread != gct_kernel_thread_id();)
        gct_futex_wait(requesting, thread, GCT_FOREVER);
}
