/* The drain's loop: it sleeps until a thread asks for something or a task is due. */
#include "record/drain_work.h"

#include "record/address_limit.h"
#include "record/bus_errors.h"
#include "record/epoch_timer.h"
#include "record/transfer.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* Events survive a crash in their rings. So a drain that nobody asks makes a transfer only this
 * often, for readers of the running trace. */
#define IDLE_TRANSFER_NS (250 * GCT_NS_PER_MS)

/* After this long without an event, the drain dozes: it wakes only for its periodic tasks, and the
 * thread that emits the next event tells it. The program so pays for at most one such system call
 * in this time. */
#define DOZE_AFTER_NS GCT_NS_PER_S
#define UPKEEP_NS (500 * GCT_NS_PER_MS)

#define MAX_SPARE_RINGS 8U

/* Keeps one pair of rings free, so that a new thread rarely waits and a signal handler finds a
 * pair. When the CPU sampler has just given timers to `newly_timed` threads, more pairs are kept
 * free, because the first samples of those threads may all come at once. */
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

static void sleep_until_needed(const struct gct_drain *drain, uint32_t wake_counter)
{
    struct gct_session *session = &drain->recorder->session;
    uint64_t due = atomic_load(&session->epoch_timer_running) ? session->next_epoch_ns
                                                              : drain->next_idle_transfer_ns;
    if (drain->timers.next_search_ns < due)
        due = drain->timers.next_search_ns;
    if (drain->next_address_check_ns < due)
        due = drain->next_address_check_ns;
    uint64_t now = gct_now_ns(drain->recorder);
    if (now >= due || atomic_load(&session->wake_counter) != wake_counter)
        return;
    atomic_store(&session->drain_asleep, true);
    gct_futex_wait(&session->wake_counter, wake_counter, due - now);
    atomic_store(&session->drain_asleep, false);
}

static void *exit_for_host(void *signal_mask)
{
    pthread_sigmask(SIG_SETMASK, signal_mask, NULL);
    exit(0);
}

/* A program may end by exiting from all its threads, and the drain must not keep it alive. So the
 * drain calls exit for it, on a new thread, where the program's exit handlers can emit events and
 * receive signals. Creating a thread is safe here, since no thread is left that could hold a
 * lock. */
static bool start_exit(struct gct_session *session)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, exit_for_host, &session->host_signal_mask) == 0;
}

static bool host_has_left(struct gct_session *session)
{
    return gct_only_own_threads_remain(atomic_load(&session->snapshots.requester.is_running) ? 2
                                                                                             : 1);
}

static bool address_space_is_short(struct gct_drain *drain, uint64_t now_ns)
{
    if (now_ns < drain->next_address_check_ns)
        return false;
    uint64_t safe_ns = gct_address_limit_safe_ns(&drain->recorder->session.memory_usage,
                                                 gct_drain_address_space());
    drain->next_address_check_ns = now_ns + safe_ns;
    return safe_ns == 0;
}

/* Does the periodic tasks, if they are due. Call it after a transfer, since only empty rings can be
 * released. Returns 0 or the failure that ends the recording. */
static int do_upkeep(struct gct_drain *drain, uint64_t now_ns)
{
    if (now_ns < drain->next_upkeep_ns)
        return 0;
    struct gct_session *session = &drain->recorder->session;
    /* On overlayfs the trace loses its lock if the program closes our descriptor. This opens and
     * locks the trace again. */
    gct_file_check_descriptor(&session->file);
    gct_rings_release_unused(session->pool, &session->file);
    gct_catch_bus_errors();
    drain->next_upkeep_ns = now_ns + UPKEEP_NS;
    return gct_file_check_space(&session->file);
}

static void stay_alert(struct gct_drain *drain, uint64_t now_ns)
{
    atomic_store(&drain->recorder->session.drain_dozing, false);
    drain->is_dozing = false;
    drain->doze_from_ns = now_ns + DOZE_AFTER_NS;
    drain->next_idle_transfer_ns = now_ns + IDLE_TRANSFER_NS;
}

/* An event has come if a thread has cleared the flag. Its transfer waits like any other, so that
 * the drain does not compete with the pause that the event may have begun. */
static void notice_first_event(struct gct_drain *drain, uint64_t now_ns)
{
    if (!drain->is_dozing || atomic_load(&drain->recorder->session.drain_dozing))
        return;
    uint64_t planned_ns = drain->next_idle_transfer_ns;
    stay_alert(drain, now_ns);
    if (planned_ns < drain->next_idle_transfer_ns)
        drain->next_idle_transfer_ns = planned_ns;
}

static int transfer(struct gct_drain *drain, uint64_t now_ns, bool last)
{
    struct gct_session *session = &drain->recorder->session;
    uint64_t drains = session->file.committed.drains;
    int error = gct_transfer_events(drain->recorder, &drain->merge, last);
    drain->next_idle_transfer_ns = now_ns + (drain->is_dozing ? UPKEEP_NS : IDLE_TRANSFER_NS);
    if (session->file.committed.drains != drains) {
        stay_alert(drain, now_ns);
    } else if (!drain->is_dozing && now_ns >= drain->doze_from_ns) {
        /* The next transfer is still prompt, for an event that came just before the flag. */
        drain->is_dozing = true;
        atomic_store(&session->drain_dozing, true);
    }
    return error;
}

int gct_drain_serve(struct gct_drain *drain)
{
    struct gct_recorder *recorder = drain->recorder;
    struct gct_session *session = &recorder->session;
    stay_alert(drain, gct_now_ns(recorder));
    for (;;) {
        uint32_t wake_counter = atomic_load(&session->wake_counter);
        if (atomic_load(&session->suspension_wanted))
            return GCT_DRAIN_SUSPENDED;
        uint64_t now = gct_now_ns(recorder);
        if (address_space_is_short(drain, now))
            return GCT_ADDRESS_SPACE_SHORT;
        gct_run_epoch_timer(session, now);
        bool rings_wanted = atomic_exchange(&session->rings_wanted, false);
        if (rings_wanted)
            gct_cpu_timers_add_attached(&drain->timers);
        size_t newly_timed = gct_cpu_timers_search(&drain->timers, now);
        int error = rings_wanted || newly_timed > 0 ? supply_rings(session, newly_timed) : 0;
        if (error)
            return error;

        notice_first_event(drain, now);
        bool idle = now >= drain->next_idle_transfer_ns;
        bool last = atomic_load(&session->stop_wanted) ||
                    (idle && host_has_left(session) && !start_exit(session));
        if (last)
            gct_cpu_timers_report(&drain->timers);
        uint64_t flushes = atomic_load(&session->flushes_asked);
        bool flush = flushes != atomic_load(&session->flushes_done);
        if (atomic_exchange(&session->transfer_wanted, false) || idle || last || flush) {
            error = transfer(drain, now, last);
            if (error || last)
                return error ? error : atomic_load(&session->stop_reason);
            error = do_upkeep(drain, now);
            if (error)
                return error;
        }
        if (flush) {
            /* If the transfer had nothing to write, it has not noticed that the host closed our
             * descriptor. */
            gct_file_check_descriptor(&session->file);
            atomic_store(&session->flushes_done, flushes);
            gct_announce_progress(session);
        }
        sleep_until_needed(drain, wake_counter);
    }
}
