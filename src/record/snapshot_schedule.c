/* Serves the snapshot request channel, and runs the thread that asks the runtime to collect. */
#include "record/snapshot_schedule.h"

#include "record/ending.h"
#include "record/fork.h"
#include "record/snapshot_pacing.h"

#include <gctrail/snapshot.h>

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUEST_AGAIN_NS GCT_NS_PER_S

/* An announced signal is held back for this long, unless a snapshot has begun by then. */
#define ANNOUNCEMENT_WAIT_NS (500 * GCT_NS_PER_MS)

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

static uint64_t peak_resident_bytes(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (uint64_t)usage.ru_maxrss * 1024 : 0;
}

void gct_schedule_prepare(struct gct_recorder *recorder)
{
    if (recorder->settings.heap == GCT_HEAP_OFF)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    snapshots->start_ns = gct_now_ns(recorder);
    atomic_store(&snapshots->last_end_ns, snapshots->start_ns);
    atomic_store(&snapshots->last_peak_resident_bytes, peak_resident_bytes());
    struct gct_snapshot_channel *channel = map_shared_channel(snapshots);
    if (!channel) {
        gct_say("`gctrail snapshot` cannot reach this process: %s", gct_errno_text(errno));
        channel = gct_map_memory(sizeof *channel, false);
    }
    atomic_store(&snapshots->channel, channel);
}

static bool passes_multiple(uint64_t before, uint64_t after, uint64_t step)
{
    return after / step > before / step;
}

void gct_schedule_count_allocation(struct gct_recorder *recorder, uint64_t bytes)
{
    /* Threads add to the clock only now and then, so that they do not contend for it. */
    static __thread uint64_t uncounted __attribute__((tls_model("initial-exec")));
    enum gct_heap heap = recorder->settings.heap;
    if ((heap != GCT_HEAP_AUTO && heap != GCT_HEAP_SIZE) || (uncounted += bytes) < GCT_SAMPLE_BYTES)
        return;
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    uint64_t before = atomic_fetch_add(&snapshots->allocated_bytes, uncounted);
    uint64_t after = before + uncounted;
    uncounted = 0;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (heap == GCT_HEAP_SIZE && passes_multiple(before, after, recorder->settings.heap_every) &&
        channel && gct_belongs_to_this_process(recorder))
        gct_channel_wake_recorder(channel);
}

static bool is_auto_due(struct gct_recorder *recorder, bool is_collecting)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    const struct gct_snapshot_history history = {
        .last.elapsed_ns = atomic_load(&snapshots->last_end_ns) - snapshots->start_ns,
        .last.allocated_bytes = atomic_load(&snapshots->last_allocated_bytes),
        .last.peak_resident_bytes = atomic_load(&snapshots->last_peak_resident_bytes),
        .count = atomic_load(&snapshots->count),
        .spent_ns = atomic_load(&snapshots->spent_ns),
        .last_cost_ns = atomic_load(&snapshots->last_cost_ns),
        .is_level = atomic_load(&snapshots->is_level),
    };
    uint64_t allocated_bytes = atomic_load(&snapshots->allocated_bytes);
    const struct gct_run_progress now = {
        .elapsed_ns = gct_now_ns(recorder) - snapshots->start_ns,
        .allocated_bytes = allocated_bytes,
        .peak_resident_bytes = peak_resident_bytes(),
        .has_clock = allocated_bytes > 0 || gct_wants(GCT_LEVEL_SAMPLED),
        .has_collected = atomic_load(&snapshots->collections) > 0,
    };
    return gct_is_auto_snapshot_due(&history, &now, is_collecting);
}

uint64_t gct_ns_until_snapshot_wanted(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    if (atomic_load(&snapshots->asked_by_runtime) ||
        atomic_load(&channel->asked) != atomic_load(&channel->served))
        return 0;
    uint64_t every = recorder->settings.heap_every;
    uint64_t now = gct_now_ns(recorder);
    switch (recorder->settings.heap) {
    case GCT_HEAP_PERIOD: {
        /* A period counts from the end of the last snapshot, so that the program gets time to run
         * however long a snapshot takes. */
        uint64_t due = atomic_load(&snapshots->last_end_ns) + every;
        return due > now ? due - now : 0;
    }
    case GCT_HEAP_SIZE:
        return passes_multiple(atomic_load(&snapshots->last_allocated_bytes),
                               atomic_load(&snapshots->allocated_bytes), every)
                   ? 0
                   : GCT_FOREVER;
    case GCT_HEAP_AUTO:
        return is_auto_due(recorder, false) ? 0 : gct_auto_poll_ns(now - snapshots->start_ns);
    default:
        return GCT_FOREVER;
    }
}

bool gct_schedule_chooses_collection(struct gct_recorder *recorder)
{
    const struct gct_settings *settings = &recorder->settings;
    uint64_t count = atomic_fetch_add(&recorder->session.snapshots.collections, 1) + 1;
    if (settings->heap == GCT_HEAP_MAJOR)
        return count % settings->heap_every == 0;
    return settings->heap == GCT_HEAP_AUTO && is_auto_due(recorder, true);
}

/* The clock is noted here and not at the end, so that a snapshot which cannot be completed is not
 * tried over and over. */
void gct_schedule_note_begin(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    atomic_store(&snapshots->last_begin_ns, gct_now_ns(recorder));
    atomic_store(&snapshots->last_allocated_bytes, atomic_load(&snapshots->allocated_bytes));
    atomic_store(&snapshots->last_peak_resident_bytes, peak_resident_bytes());
}

void gct_schedule_note_end(struct gct_recorder *recorder, uint64_t items)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    uint64_t now = gct_now_ns(recorder);
    atomic_fetch_add(&snapshots->count, 1);
    uint64_t cost_ns = now - atomic_load(&snapshots->last_begin_ns);
    atomic_fetch_add(&snapshots->spent_ns, cost_ns);
    atomic_store(&snapshots->last_cost_ns, cost_ns);
    atomic_store(&snapshots->is_level,
                 gct_is_heap_level(atomic_exchange(&snapshots->last_items, items), items));
    /* The snapshot itself takes memory, which must not count as growth of the program. */
    atomic_store(&snapshots->last_peak_resident_bytes, peak_resident_bytes());
    atomic_store(&snapshots->last_end_ns, now);
    if (atomic_load(&atomic_load(&snapshots->channel)->announced_signal) != 0)
        atomic_store(&snapshots->announcement_served_ns, now);
}

/* Asks for a snapshot if `gctrail record` has announced a signal. Returns whether that signal must
 * still be held back. */
static bool holds_announced_signal(struct gct_recorder *recorder, int number)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    uint64_t now = gct_now_ns(recorder);
    if (snapshots->announced_ns == 0) {
        if (!gct_takes_last_snapshot(recorder->settings.heap) || gct_is_ending() ||
            !gct_signal_may_end_program(number))
            return false;
        snapshots->announced_ns = now;
        atomic_store(&snapshots->asked_by_runtime, true);
    }
    return atomic_load(&snapshots->asked_by_runtime) &&
           (now < snapshots->announced_ns + ANNOUNCEMENT_WAIT_NS ||
            atomic_load(&snapshots->last_begin_ns) > atomic_load(&snapshots->last_end_ns));
}

/* Returns whether an announcement is still waiting for its answer. */
static bool serve_announcement(struct gct_recorder *recorder)
{
    struct gct_snapshot_schedule *snapshots = &recorder->session.snapshots;
    struct gct_snapshot_channel *channel = atomic_load(&snapshots->channel);
    uint32_t number = atomic_load(&channel->announced_signal);
    if (number == 0)
        return false;
    if (holds_announced_signal(recorder, (int)number))
        return true;
    snapshots->announced_ns = 0;
    atomic_store(&channel->announced_signal, 0);
    gct_shared_futex_wake_all(&channel->announced_signal);
    return false;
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
        bool is_announced = serve_announcement(recorder);
        uint64_t wait_ns = gct_ns_until_snapshot_wanted(recorder);
        if (wait_ns == 0) {
            request_collection(snapshots);
            wait_ns = is_announced ? ANNOUNCEMENT_WAIT_NS : REQUEST_AGAIN_NS;
        }
        gct_shared_futex_wait(&channel->wake_counter, wake_counter, wait_ns);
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
    gct_delay_ending_signals(NULL);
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
