#include "record/drain.h"

#include "record/cpu_timers.h"
#include "record/output_path.h"
#include "record/pass.h"
#include "record/process.h"
#include "record/tick.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Events are safe in their rings, so an idle drain runs only for the sake of live readers. */
#define IDLE_PASS_NS (500 * GCT_NS_PER_MS)

#define MAX_SPARE_RINGS 8U

/* The drain's own memory, followed by its encoder's. */
struct drain {
    struct gct_recorder *recorder;
    struct gct_merge merge;
    uint64_t next_idle_pass_ns;
    struct gct_cpu_timers timers;
    struct gct_ring_view *heap[GCT_MAX_THREADS * GCT_RINGS_PER_THREAD];
    alignas(64) char buffer[GCT_COPY_BUFFER_BYTES];
};

static size_t drain_size(void)
{
    return sizeof(struct drain) + gct_encoder_size();
}

static void take_over_names(struct drain *drain)
{
    struct gct_trace_file *file = &drain->recorder->session.file;
    const struct gct_inheritance *parent = &drain->recorder->parent;
    int error = gct_inherit_names(file, parent, drain->buffer);
    if (error)
        gct_say("the trace of process %d lacks the names in %s: %s", getpid(), parent->path,
                gct_errno_text(error));
}

static int write_header(struct drain *drain, uint64_t max_round_bytes)
{
    const struct gct_recorder *recorder = drain->recorder;
    struct gct_trace_file *file = &drain->recorder->session.file;
    file->draft.state = recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_OPEN;
    file->draft.run = recorder->settings.run;
    file->draft.trace_id = (recorder->origin_unix_ns + gct_now_ns(recorder)) ^ (uint64_t)getpid()
                                                                                   << 40;

    gct_encoder *encoder = gct_encoder_init(drain + 1, &recorder->table, max_round_bytes);
    gct_process_describe(&recorder->settings, recorder->origin_unix_ns, recorder->parent.pid,
                         drain->buffer, sizeof drain->buffer);
    struct gct_encoded description = gct_encoder_describe(encoder, drain->buffer);
    int error = 0;
    for (size_t copy = 0; !error && copy < GCT_HEADER_COPIES; copy++)
        error = gct_file_add(file, description);
    if (error)
        return error;

    take_over_names(drain);
    gct_encoder_set_next_entry(encoder, file->draft.entries);
    drain->merge = (struct gct_merge){
        .encoder = encoder, .latest_ns = gct_now_ns(recorder), .heap = drain->heap};
    return gct_file_commit(file);
}

/* The trace gets its name only once it can take events, so a failure leaves the old one alone. */
static int open_trace(struct drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    struct gct_trace_file *file = &session->file;
    const char *wanted = recorder->settings.output;
    session->pool = gct_map_memory(sizeof *session->pool, false);
    if (!session->pool)
        return errno;
    uint64_t max_round_bytes = gct_file_set_limit(file, recorder->settings.limit);
    int error = gct_file_create(file, wanted);
    if (error)
        return error;

    char path[PATH_MAX];
    error = write_header(drain, max_round_bytes);
    if (!error)
        error = gct_rings_supply(session->pool, file, 1);
    if (!error)
        error =
            gct_publish(file->path, wanted, !recorder->parent.pid, recorder->settings.run, path);
    if (error) {
        unlink(file->path);
        gct_file_close(file, true);
        return error;
    }
    memcpy(file->path, path, sizeof path);
    return 0;
}

/* One pair stays free, so that a new thread rarely waits and a signal handler finds one. Threads
 * that were just found to be sampled get more, since their first samples may come at one instant.
 */
static int supply_rings(struct gct_session *session, size_t newly_timed)
{
    size_t spare = newly_timed < MAX_SPARE_RINGS ? newly_timed : MAX_SPARE_RINGS;
    size_t wanted = atomic_load(&session->ring_waiters) + (spare > 0 ? spare : 1);
    int error = gct_rings_supply(session->pool, &session->file, wanted);
    if (atomic_load(&session->pool->count) == GCT_MAX_THREADS)
        atomic_fetch_add(&session->ring_refusals, 1);
    gct_announce_progress(session);
    return error;
}

static void sleep_until_needed(const struct drain *drain, uint32_t doorbell)
{
    struct gct_session *session = &drain->recorder->session;
    uint64_t due =
        atomic_load(&session->ticking) ? session->next_tick_ns : drain->next_idle_pass_ns;
    if (drain->timers.next_search_ns < due)
        due = drain->timers.next_search_ns;
    uint64_t now = gct_now_ns(drain->recorder);
    if (now >= due || atomic_load(&session->doorbell) != doorbell)
        return;
    atomic_store(&session->drain_asleep, true);
    gct_futex_wait(&session->doorbell, doorbell, due - now);
    atomic_store(&session->drain_asleep, false);
}

static void *exit_for_host(void *signal_mask)
{
    pthread_sigmask(SIG_SETMASK, signal_mask, NULL);
    exit(0);
}

/* A program may end by leaving all its threads, and this one must not keep it alive. Its exit
 * handlers get a thread of their own, where they can emit and take signals. Creating one is safe
 * here, since nobody is left to hold a lock. */
static bool start_exit(struct gct_session *session)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, exit_for_host, &session->host_signal_mask) == 0;
}

static bool host_has_left(struct gct_session *session)
{
    return gct_only_own_threads_remain(atomic_load(&session->snapshots.has_prompter) ? 2 : 1);
}

/* Returns 0 once the last pass is done, or the errno value that ends the recording. */
static int serve(struct drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    drain->next_idle_pass_ns = gct_now_ns(recorder) + IDLE_PASS_NS;
    for (;;) {
        uint32_t doorbell = atomic_load(&session->doorbell);
        uint64_t now = gct_now_ns(recorder);
        gct_tick(session, now);
        bool rings_wanted = atomic_exchange(&session->rings_wanted, false);
        if (rings_wanted)
            gct_cpu_timers_add_attached(&drain->timers);
        size_t newly_timed = gct_cpu_timers_search(&drain->timers, now);
        int error = rings_wanted || newly_timed > 0 ? supply_rings(session, newly_timed) : 0;
        if (error)
            return error;

        bool idle = now >= drain->next_idle_pass_ns;
        bool last = atomic_load(&session->stop_wanted) ||
                    (idle && host_has_left(session) && !start_exit(session));
        uint64_t flushes = atomic_load(&session->flushes_asked);
        bool flush = flushes != atomic_load(&session->flushes_done);
        if (atomic_exchange(&session->pass_wanted, false) || idle || last || flush) {
            error = gct_drain_pass(recorder, &drain->merge, last);
            if (error || last)
                return error;
            drain->next_idle_pass_ns = now + IDLE_PASS_NS;
        }
        if (flush) {
            atomic_store(&session->flushes_done, flushes);
            gct_announce_progress(session);
        }
        sleep_until_needed(drain, doorbell);
    }
}

static void close_trace(struct drain *drain, int error)
{
    struct gct_trace_file *file = &drain->recorder->session.file;
    enum gct_file_state state =
        drain->recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_CLOSED;
    if (!error)
        error = gct_file_end(file, state, 0);
    if (error) {
        gct_file_end(file, GCT_FILE_FAILED, error);
        gct_say("recording stopped: cannot write %s: %s", file->path,
                error == GCT_RINGS_OVERWRITTEN ? "the program overwrote the recorder's memory"
                                               : gct_errno_text(error));
    } else {
        gct_compact(file, drain->buffer);
    }
    gct_file_close(file, true);
}

static void set_state(struct gct_recorder *recorder, enum gct_recorder_state state)
{
    atomic_store(&recorder->state, state);
    gct_announce_progress(&recorder->session);
}

static void fail_to_start(struct gct_recorder *recorder, int error)
{
    gct_close_gate();
    gct_snapshots_close(&recorder->session.snapshots);
    gct_say("not recording: cannot create %s: %s", recorder->settings.output,
            gct_output_problem(error));
    set_state(recorder, GCT_RECORDER_ENDED);
}

static void *run_drain(void *argument)
{
    struct drain *drain = argument;
    struct gct_recorder *recorder = drain->recorder;
    prctl(PR_SET_NAME, "gctrail");
    int error = open_trace(drain);
    if (error) {
        munmap(drain, drain_size());
        fail_to_start(recorder, error);
        return NULL;
    }
    gct_store_early_drops(&recorder->session);
    gct_cpu_timers_start(&drain->timers, recorder);
    set_state(recorder, GCT_RECORDER_RECORDING);
    error = serve(drain);
    gct_cpu_timers_stop(&drain->timers);
    gct_close_gate();
    close_trace(drain, error);
    gct_snapshots_close(&recorder->session.snapshots);
    munmap(drain, drain_size());
    set_state(recorder, GCT_RECORDER_ENDED);
    return NULL;
}

static void await_state_change(struct gct_recorder *recorder, enum gct_recorder_state state)
{
    struct gct_session *session = &recorder->session;
    for (uint32_t seen = atomic_load(&session->progress); atomic_load(&recorder->state) == state;
         seen = atomic_load(&session->progress))
        gct_await_progress(session, seen);
}

bool gct_drain_await_start(struct gct_recorder *recorder)
{
    await_state_change(recorder, GCT_RECORDER_STARTING);
    return gct_is_recording(recorder);
}

void gct_drain_start(struct gct_recorder *recorder)
{
    int saved = errno;
    /* A thread cancelled here would leave all others waiting for the start. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    gct_grow_descriptor_table();
    atomic_store(&recorder->session.next_exact_key, 1);
    pthread_sigmask(SIG_SETMASK, NULL, &recorder->session.host_signal_mask);
    gct_snapshots_prepare(recorder);
    struct drain *drain = gct_map_memory(drain_size(), false);
    int error = drain ? 0 : errno;
    if (drain) {
        drain->recorder = recorder;
        error = gct_start_own_thread(run_drain, drain);
    }
    if (drain && error)
        munmap(drain, drain_size());
    if (error)
        fail_to_start(recorder, error);
    if (gct_drain_await_start(recorder))
        gct_snapshots_open(recorder);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
}

void gct_drain_flush(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    uint64_t ticket = atomic_fetch_add(&session->flushes_asked, 1) + 1;
    gct_ring_doorbell(session);
    for (uint32_t seen = atomic_load(&session->progress);
         gct_is_recording(recorder) && atomic_load(&session->flushes_done) < ticket;
         seen = atomic_load(&session->progress))
        gct_await_progress(session, seen);
}

void gct_drain_stop(struct gct_recorder *recorder)
{
    gct_press_drain(&recorder->session, &recorder->session.stop_wanted);
    await_state_change(recorder, GCT_RECORDER_RECORDING);
}
