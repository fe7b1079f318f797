#include "record/tick.h"

#define TICK_NS GCT_NS_PER_MS

void gct_tick_request(struct gct_session *session)
{
    if (!atomic_load(&session->tick_wanted))
        atomic_store(&session->tick_wanted, true);
    /* Also if another thread set the flag, since that one may be frozen before it has rung. */
    if (!atomic_load(&session->ticking))
        gct_ring_doorbell(session);
}

/* A thread whose gate is current has set tick_wanted, or is about to. So once a whole tick passes
 * without the flag, every thread's next event will read the clock, and the ticks can stop. */
void gct_tick(struct gct_session *session, uint64_t now_ns)
{
    if (atomic_load(&session->ticking)) {
        if (now_ns < session->next_tick_ns)
            return;
        if (atomic_exchange(&session->tick_wanted, false))
            gct_advance_epoch();
        else
            atomic_store(&session->ticking, false);
    }
    if (atomic_load(&session->tick_wanted))
        atomic_store(&session->ticking, true);
    session->next_tick_ns = now_ns + TICK_NS;
}
