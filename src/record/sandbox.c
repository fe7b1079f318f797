/* Gets the recorder ready for a program that is about to give up its privileges, or to restrict
 * its system calls. */
#include "record/drain.h"
#include "record/fork.h"
#include "record/snapshot_schedule.h"

void gct_before_dropping_privileges(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = gct_running_recorder();
    if (!recorder)
        return;
    struct gct_session *session = &recorder->session;
    /* If the program has closed our descriptor, this is the last chance to open the trace again. */
    gct_drain_flush(recorder);
    /* glibc changes the ids of all threads together, and aborts if only some of them succeed. */
    if (gct_own_thread_has_callers_privileges(gct_drain_thread(session)) ||
        atomic_exchange(&session->replacing_threads, true))
        return;
    int saved = errno;
    gct_schedule_suspend(&session->snapshots);
    gct_drain_hand_over(recorder);
    gct_schedule_resume(recorder);
    atomic_store(&session->replacing_threads, false);
    errno = saved;
}

void gct_before_filtering_system_calls(void)
{
    gct_notice_fork();
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    /* A child of vfork must not set the flag below. It shares that flag with its parent, which gets
     * no filter. */
    if (!recorder || !gct_belongs_to_this_process(recorder))
        return;
    int saved = errno;
    gct_drain_give_up(recorder, GCT_SYSTEM_CALLS_FILTERED);
    /* The filter may apply to every thread, so ours must have made their last calls. */
    gct_own_thread_await_end(&recorder->session.snapshots.requester);
    gct_own_thread_await_end(gct_drain_thread(&recorder->session));
    atomic_store(&gct_system_calls_are_filtered, true);
    errno = saved;
}
