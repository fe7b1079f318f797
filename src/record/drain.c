/* Starts, suspends and stops the drain's thread, and moves the recorder through its states. */
#include "record/drain.h"

#include "record/address_limit.h"
#include "record/bus_errors.h"
#include "record/drain_work.h"
#include "record/snapshot_schedule.h"
#include "record/transfer.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define THREAD_NAME "gctrail"

/* Frees everything that no thread of the host can still be using. */
static void end_recorder(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    gct_schedule_close(&session->snapshots);
    gct_descriptor_close(&session->memory_usage);
    gct_resident_meter_close(&session->resident);
    if (session->drain)
        munmap(session->drain, gct_drain_size());
    if (session->pool)
        gct_rings_shrink_pool(session->pool);
    atomic_store(&recorder->state, GCT_RECORDER_ENDED);
    gct_announce_progress(session);
}

static void fail_to_start(struct gct_recorder *recorder, int error)
{
    gct_close_gate();
    if (recorder->parent.pid)
        gct_drain_say_failure("not recording a child process", "create a trace beside",
                              recorder->settings.output, error);
    else
        gct_drain_say_failure("not recording", "create", recorder->settings.output, error);
    end_recorder(recorder);
}

static void end_recording(struct gct_drain *drain, int error)
{
    gct_cpu_timers_stop(&drain->timers);
    gct_close_gate();
    gct_drain_close_trace(drain, error);
    end_recorder(drain->recorder);
}

static bool begin_recording(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    int error = gct_drain_open_trace(drain);
    if (error) {
        fail_to_start(recorder, error);
        return false;
    }
    gct_store_early_drops(&recorder->session);
    gct_resident_meter_start(&recorder->session.resident, &recorder->settings);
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
    if (gct_is_recording(drain->recorder))
        gct_file_claim_life_mark(&drain->recorder->session.file);
    else if (!begin_recording(drain))
        return;
    int error = gct_drain_serve(drain);
    if (error != GCT_DRAIN_SUSPENDED)
        end_recording(drain, error);
}

/* Returns 0 or GCT_NO_THREAD. */
static int start_thread(struct gct_session *session)
{
    return gct_own_thread_start(gct_drain_thread(session), THREAD_NAME, GCT_DRAIN_STACK_BYTES,
                                run_drain, session->drain) == 0
               ? 0
               : GCT_NO_THREAD;
}

static int start(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    if (!gct_address_limit_allows_start(&session->memory_usage, gct_drain_address_space()))
        return GCT_ADDRESS_SPACE_SHORT;
    gct_schedule_prepare(recorder);
    session->drain = gct_map_memory(gct_drain_size(), false);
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
    /* If this thread were cancelled here, all others would wait for the start for ever. */
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    gct_grow_descriptor_table();
    atomic_store(&recorder->session.next_exact_sequence, 1);
    pthread_sigmask(SIG_SETMASK, NULL, &recorder->session.host_signal_mask);
    int error = start(recorder);
    if (error)
        fail_to_start(recorder, error);
    if (gct_drain_await_start(recorder))
        gct_schedule_open(recorder);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
}

void gct_drain_suspend(struct gct_recorder *recorder)
{
    gct_request_and_wake(&recorder->session, &recorder->session.suspension_wanted);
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
    if (gct_own_thread_start(&session->drain_threads[(handovers + 1) % 2], THREAD_NAME,
                             GCT_DRAIN_STACK_BYTES, run_successor, recorder) != 0) {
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
    gct_request_and_wake(&recorder->session, &recorder->session.stop_wanted);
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
