#include "record/drain.h"

#include "record/address_limit.h"
#include "record/bus_errors.h"
#include "record/cpu_timers.h"
#include "record/notify.h"
#include "record/output_path.h"
#include "record/pass.h"
#include "record/process.h"
#include "record/tick.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Events are safe in their rings, so an idle drain runs only for the sake of live readers. */
#define IDLE_PASS_NS (500 * GCT_NS_PER_MS)

#define MAX_SPARE_RINGS 8U

#define THREAD_NAME "gctrail"

/* The drain keeps its large buffers elsewhere, and runs none of the program's code. */
#define STACK_BYTES (256U << 10)

/* The drain's own memory, followed by its encoder's. */
struct gct_drain {
    struct gct_recorder *recorder;
    struct gct_merge merge;
    uint64_t next_idle_pass_ns;
    uint64_t next_upkeep_ns;
    uint64_t next_address_check_ns;
    struct gct_cpu_timers timers;
    struct gct_ring_view *heap[GCT_MAX_THREADS * GCT_RINGS_PER_THREAD];
    alignas(64) char buffer[GCT_COPY_BUFFER_BYTES];
};

static size_t drain_size(void)
{
    return sizeof(struct gct_drain) + gct_encoder_size();
}

/* The address space that a recording takes, apart from the rings of further threads. */
static uint64_t own_address_space(void)
{
    return drain_size() + sizeof(struct gct_ring_pool) + STACK_BYTES + 2 * GCT_RINGS_BYTES;
}

static void take_over_names(struct gct_drain *drain)
{
    struct gct_trace_file *file = &drain->recorder->session.file;
    const struct gct_inheritance *parent = &drain->recorder->parent;
    int error = gct_inherit_names(file, parent, drain->buffer);
    if (error)
        gct_say("the trace of process %d lacks the names in %s: %s", getpid(), parent->path,
                gct_errno_text(error));
}

static int write_header(struct gct_drain *drain, uint64_t max_round_bytes)
{
    const struct gct_recorder *recorder = drain->recorder;
    struct gct_trace_file *file = &drain->recorder->session.file;
    file->draft.state = recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_OPEN;
    file->draft.run = recorder->settings.run;
    file->draft.trace_id =
        gct_make_trace_id(recorder->origin_unix_ns + gct_now_ns(recorder), getpid());

    gct_encoder *encoder = gct_encoder_init(drain + 1, &recorder->table, max_round_bytes);
    if (recorder->session.segments.allowed[GCT_HOLDS_SNAPSHOTS] > 0)
        gct_encoder_separate_snapshots(encoder);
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
static int open_trace(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    struct gct_trace_file *file = &session->file;
    const char *wanted = recorder->settings.output;
    session->pool = gct_map_memory(sizeof *session->pool, false);
    if (!session->pool)
        return errno;
    uint64_t max_round_bytes = gct_segments_init(&session->segments, recorder->settings.limit,
                                                 recorder->settings.heap != GCT_HEAP_OFF);
    int error = gct_file_create(file, wanted);
    if (error)
        return error;

    gct_file_avoid_copy_on_write(file);
    char path[PATH_MAX];
    error = write_header(drain, max_round_bytes);
    if (!error)
        error = gct_file_map_preambles(file);
    if (!error)
        error = gct_rings_supply(session->pool, file, 1);
    if (!error)
        error = gct_publish_trace(file->path, &recorder->settings, !recorder->parent.pid, path);
    if (error) {
        unlink(file->path);
        gct_file_close(file);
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

static void sleep_until_needed(const struct gct_drain *drain, uint32_t doorbell)
{
    struct gct_session *session = &drain->recorder->session;
    uint64_t due =
        atomic_load(&session->ticking) ? session->next_tick_ns : drain->next_idle_pass_ns;
    if (drain->timers.next_search_ns < due)
        due = drain->timers.next_search_ns;
    if (drain->next_address_check_ns < due)
        due = drain->next_address_check_ns;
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
    return gct_only_own_threads_remain(atomic_load(&session->snapshots.prompter.is_running) ? 2
                                                                                            : 1);
}

static bool address_space_is_short(struct gct_drain *drain, uint64_t now_ns)
{
    if (now_ns < drain->next_address_check_ns)
        return false;
    uint64_t safe_ns =
        gct_address_limit_safe_ns(&drain->recorder->session.memory_usage, own_address_space());
    drain->next_address_check_ns = now_ns + safe_ns;
    return safe_ns == 0;
}

/* It follows a pass, which has emptied the rings of the threads that have ended. */
static void do_upkeep(struct gct_drain *drain, uint64_t now_ns)
{
    if (now_ns < drain->next_upkeep_ns)
        return;
    struct gct_session *session = &drain->recorder->session;
    /* Where the lock went with a descriptor that the program has closed, this takes it again. */
    gct_file_check_descriptor(&session->file);
    gct_rings_release_unused(session->pool, &session->file);
    gct_catch_bus_errors();
    drain->next_upkeep_ns = now_ns + IDLE_PASS_NS;
}

/* What serve returns when the thread is to end and the recording is not. */
#define SUSPENDED (-1)

/* Returns 0 once the last pass is done, SUSPENDED, or the errno value that ends the recording. */
static int serve(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    drain->next_idle_pass_ns = gct_now_ns(recorder) + IDLE_PASS_NS;
    for (;;) {
        uint32_t doorbell = atomic_load(&session->doorbell);
        if (atomic_load(&session->suspension_wanted))
            return SUSPENDED;
        uint64_t now = gct_now_ns(recorder);
        if (address_space_is_short(drain, now))
            return GCT_ADDRESS_SPACE_SHORT;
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
        if (last)
            gct_cpu_timers_report(&drain->timers);
        uint64_t flushes = atomic_load(&session->flushes_asked);
        bool flush = flushes != atomic_load(&session->flushes_done);
        if (atomic_exchange(&session->pass_wanted, false) || idle || last || flush) {
            error = gct_drain_pass(recorder, &drain->merge, last);
            if (error || last)
                return error ? error : atomic_load(&session->stop_reason);
            drain->next_idle_pass_ns = now + IDLE_PASS_NS;
            do_upkeep(drain, now);
        }
        if (flush) {
            /* A pass that had nothing to write has not noticed a closed descriptor. */
            gct_file_check_descriptor(&session->file);
            atomic_store(&session->flushes_done, flushes);
            gct_announce_progress(session);
        }
        sleep_until_needed(drain, doorbell);
    }
}

static void say_failure(const char *outcome, const char *verb, const char *path, int error)
{
    const char *cause = gct_failure_text(error);
    if (error == GCT_ADDRESS_SPACE_SHORT || error == GCT_NO_THREAD ||
        error == GCT_SYSTEM_CALLS_FILTERED)
        gct_tell_why_not_recording("%s: %s", outcome, cause);
    else
        gct_tell_why_not_recording("%s: cannot %s %s: %s", outcome, verb, path,
                                   cause ? cause : gct_output_problem(error));
}

static void close_trace(struct gct_drain *drain, int error)
{
    struct gct_session *session = &drain->recorder->session;
    struct gct_trace_file *file = &session->file;
    enum gct_file_state state =
        drain->recorder->settings.discard ? GCT_FILE_DISCARDING : GCT_FILE_CLOSED;
    /* Whatever went wrong with the rings after a SIGBUS was only its consequence. */
    if (atomic_load(&session->pool->detached))
        error = gct_file_check_descriptor(file) == GCT_TRUNCATED ? GCT_TRUNCATED : GCT_RINGS_FAILED;
    else if (error == GCT_TRUNCATED)
        gct_rings_detach(session->pool);
    if (!error)
        error = gct_file_end(file, state, 0);
    if (error) {
        gct_file_end(file, GCT_FILE_FAILED, error);
        say_failure("recording stopped", "write", file->path, error);
    } else {
        gct_compact(file, drain->buffer);
    }
    gct_file_close(file);
}

/* Gives back all that no thread of the program can still be using. */
static void end_recorder(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    gct_snapshots_close(&session->snapshots);
    gct_descriptor_close(&session->memory_usage);
    if (session->drain)
        munmap(session->drain, drain_size());
    if (session->pool)
        gct_rings_shrink_pool(session->pool);
    atomic_store(&recorder->state, GCT_RECORDER_ENDED);
    gct_announce_progress(session);
}

static void fail_to_start(struct gct_recorder *recorder, int error)
{
    gct_close_gate();
    if (recorder->parent.pid)
        say_failure("not recording a child process", "create a trace beside",
                    recorder->settings.output, error);
    else
        say_failure("not recording", "create", recorder->settings.output, error);
    end_recorder(recorder);
}

static void end_recording(struct gct_drain *drain, int error)
{
    gct_cpu_timers_stop(&drain->timers);
    gct_close_gate();
    close_trace(drain, error);
    end_recorder(drain->recorder);
}

static bool begin_recording(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    int error = open_trace(drain);
    if (error) {
        fail_to_start(recorder, error);
        return false;
    }
    gct_store_early_drops(&recorder->session);
    gct_cpu_timers_start(&drain->timers, recorder);
    atomic_store(&recorder->state, GCT_RECORDER_RECORDING);
    gct_announce_progress(&recorder->session);
    return true;
}

static void run_drain(void *argument)
{
    struct gct_drain *drain = argument;
    gct_catch_bus_errors();

    drain->timers.drain_thread = gct_kernel_thread_id();
    if (!gct_is_recording(drain->recorder) && !begin_recording(drain))
        return;
    int error = serve(drain);
    if (error != SUSPENDED)
        end_recording(drain, error);
}

/* Returns 0 or GCT_NO_THREAD. */
static int start_thread(struct gct_session *session)
{
    return gct_own_thread_start(gct_drain_thread(session), THREAD_NAME, STACK_BYTES, run_drain,
                                session->drain) == 0
               ? 0
               : GCT_NO_THREAD;
}

static int start(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    if (!gct_address_limit_allows_start(&session->memory_usage, own_address_space()))
        return GCT_ADDRESS_SPACE_SHORT;
    gct_snapshots_prepare(recorder);
    session->drain = gct_map_memory(drain_size(), false);
    if (!session->drain)
        return errno;
    session->drain->recorder = recorder;
    return start_thread(session);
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
    int error = start(recorder);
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

void gct_drain_suspend(struct gct_recorder *recorder)
{
    gct_press_drain(&recorder->session, &recorder->session.suspension_wanted);
    gct_own_thread_await_end(gct_drain_thread(&recorder->session));
}

void gct_drain_resume(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    atomic_store(&session->suspension_wanted, false);
    int error = gct_is_recording(recorder) ? start_thread(session) : 0;
    if (error)
        end_recording(session->drain, error);
}

static void run_successor(void *argument)
{
    struct gct_recorder *recorder = argument;
    struct gct_session *session = &recorder->session;
    gct_drain_suspend(recorder);
    atomic_store(&session->suspension_wanted, false);
    atomic_fetch_add(&session->drain_handovers, 1);
    gct_announce_progress(session);
    if (gct_is_recording(recorder))
        run_drain(session->drain);
}

void gct_drain_hand_over(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    uint32_t handovers = atomic_load(&session->drain_handovers);
    if (gct_own_thread_start(&session->drain_threads[(handovers + 1) % 2], THREAD_NAME, STACK_BYTES,
                             run_successor, recorder) != 0) {
        gct_drain_give_up(recorder, GCT_NO_THREAD);
        gct_own_thread_await_end(gct_drain_thread(session));
        return;
    }
    for (uint32_t seen = atomic_load(&session->progress);
         atomic_load(&session->drain_handovers) == handovers;
         seen = atomic_load(&session->progress))
        gct_await_progress(session, seen);
}

void gct_drain_stop(struct gct_recorder *recorder)
{
    gct_press_drain(&recorder->session, &recorder->session.stop_wanted);
    await_state_change(recorder, GCT_RECORDER_RECORDING);
}

void gct_drain_give_up(struct gct_recorder *recorder, int reason)
{
    enum gct_recorder_state forked = GCT_RECORDER_FORKED;
    if (atomic_compare_exchange_strong(&recorder->state, &forked, GCT_RECORDER_STARTING))
        fail_to_start(recorder, reason);
    if (!gct_drain_await_start(recorder))
        return;
    gct_close_gate();
    atomic_store(&recorder->session.stop_reason, reason);
    gct_drain_stop(recorder);
}
