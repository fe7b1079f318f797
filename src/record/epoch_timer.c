/* Starts, runs and stops the epoch timer. */
#include "record/epoch_timer.h"

#define EPOCH_NS GCT_NS_PER_MS

/* One plain event makes the drain wake three times, which costs more than all the rest of recording
 * a pause or an allocation sample. So neither of those may start the timer. */
#define IS_ROUTINE(family, level)           \
    ((family) == GCT_FAMILY_ALLOC_SAMPLE || \
     ((family) == GCT_FAMILY_COLLECTION && (level) == GCT_LEVEL_GC))
#define AS_ASSERTION(id, name, family, timing, level, ...)                \
    _Static_assert(!IS_ROUTINE(GCT_FAMILY_##family, GCT_LEVEL_##level) || \
                       GCT_TIMING_##timing != GCT_TIMING_PLAIN,           \
                   #name " must read the clock.");
GCT_EVENTS(AS_ASSERTION, , , )

void gct_request_epoch_timer(struct gct_session *session)
{
    if (!atomic_load(&session->epoch_timer_wanted))
        atomic_store(&session->epoch_timer_wanted, true);
    /* The drain is woken even if another thread set the flag, since that thread may have been
     * suspended before it could wake the drain. */
    if (!atomic_load(&session->epoch_timer_running))
        gct_wake_drain(session);
}

/* A thread whose write cursor is open in the current epoch has set epoch_timer_wanted, or is about
 * to. So if a whole epoch passes without that flag, every thread's next event will read the clock
 * anyway, and the timer can stop. */
void gct_run_epoch_timer(struct gct_session *session, uint64_t now_ns)
{
    if (atomic_load(&session->epoch_timer_running)) {
        if (now_ns < session->next_epoch_ns)
            return;
        if (atomic_exchange(&session->epoch_timer_wanted, false))
            gct_advance_epoch();
        else
            atomic_store(&session->epoch_timer_running, false);
    }
    if (atomic_load(&session->epoch_timer_wanted))
        atomic_store(&session->epoch_timer_running, true);
    session->next_epoch_ns = now_ns + EPOCH_NS;
}
