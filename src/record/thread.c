/* Defines the thread-local state, and claims rings for a thread without waiting. */
#include "record/thread.h"

static uint64_t *no_ring;
__thread struct gct_lane_state gct_lane = {.head = &no_ring};
__thread struct gct_thread gct_self;

void gct_detach_write_cursor(void)
{
    gct_close_write_cursor();
    gct_lane.head = &no_ring;
}

struct gct_thread_rings *gct_try_attach(struct gct_recorder *recorder)
{
    if (!gct_is_recording(recorder) || atomic_exchange(&gct_self.claiming, true))
        return NULL;
    struct gct_session *session = &recorder->session;
    struct gct_thread_rings *rings = gct_rings_of_this_thread(recorder);
    if (!rings) {
        uint32_t id = gct_kernel_thread_id();
        rings = gct_rings_claim(session->pool, id);
        gct_request_and_wake(session, &session->rings_wanted);
        atomic_store(&gct_self.id, id);
        atomic_store(&gct_self.rings, rings);
        atomic_store(&gct_self.recorder, recorder);
    }
    atomic_store(&gct_self.claiming, false);
    return rings;
}

void gct_count_drops(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                     enum gct_family family, uint64_t count)
{
    if (!gct_is_recording(recorder)) {
        atomic_fetch_add(&recorder->session.early_drops[family], count);
        return;
    }
    /* The count is kept in a ring's state, which is in the file and so survives a kill. Any ring
     * will do, because only the sum over all rings matters. */
    struct gct_thread_rings *counting = rings ? rings : &recorder->session.pool->threads[0];
    gct_ring_count_drops(counting->rings[GCT_RING_MAIN].state, family, count);
}

void gct_set_worker(uint16_t worker)
{
    atomic_store(&gct_self.worker, worker);
    gct_close_write_cursor();
}

uint64_t gct_thread_id(void)
{
    return gct_kernel_thread_id();
}
