#include "record/thread.h"

#include "record/drain.h"
#include "record/fork.h"

static uint64_t *no_ring;
__thread struct gct_lane_state gct_lane = {.head = &no_ring};
__thread struct gct_thread gct_self;

void gct_park_lane(void)
{
    gct_shut_lane();
    gct_lane.head = &no_ring;
}

struct gct_thread_rings *gct_try_attach(struct gct_recorder *recorder)
{
    if (!gct_is_recording(recorder) || atomic_exchange(&gct_self.claiming, true))
        return NULL;
    struct gct_session *session = &recorder->session;
    struct gct_thread_rings *rings = gct_own_rings(recorder);
    if (!rings) {
        uint32_t id = gct_kernel_thread_id();
        rings = gct_rings_claim(session->pool, id);
        gct_press_drain(session, &session->rings_wanted);
        atomic_store(&gct_self.id, id);
        atomic_store(&gct_self.rings, rings);
        atomic_store(&gct_self.recorder, recorder);
    }
    atomic_store(&gct_self.claiming, false);
    return rings;
}

static struct gct_thread_rings *await_rings(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    struct gct_thread_rings *rings = NULL;
    uint64_t refusals = atomic_load(&session->ring_refusals);
    atomic_fetch_add(&session->ring_waiters, 1);
    for (;;) {
        uint32_t seen = atomic_load(&session->progress);
        bool refused = atomic_load(&session->ring_refusals) != refusals;
        rings = gct_try_attach(recorder);
        if (rings || refused || !gct_is_recording(recorder))
            break;
        gct_await_progress(session, seen);
    }
    atomic_fetch_sub(&session->ring_waiters, 1);
    return rings;
}

struct gct_thread_rings *gct_attach(struct gct_recorder *recorder, uint64_t *waited_ns)
{
    enum gct_recorder_state forked = GCT_RECORDER_FORKED;
    if (atomic_compare_exchange_strong(&recorder->state, &forked, GCT_RECORDER_STARTING))
        gct_drain_start(recorder);
    if (!gct_drain_await_start(recorder))
        return NULL;

    struct gct_thread_rings *rings = gct_try_attach(recorder);
    if (!rings) {
        uint64_t began = gct_now_ns(recorder);
        rings = await_rings(recorder);
        *waited_ns += gct_now_ns(recorder) - began;
    }
    return rings;
}

void gct_count_drops(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                     enum gct_family family, uint64_t count)
{
    if (!gct_is_recording(recorder)) {
        atomic_fetch_add(&recorder->session.early_drops[family], count);
        return;
    }
    /* In the file, so that the count survives a kill. Only the sum over all rings matters. */
    struct gct_thread_rings *counting = rings ? rings : &recorder->session.pool->threads[0];
    gct_ring_count_drops(counting->rings[GCT_RING_MAIN].state, family, count);
}

void gct_set_worker(uint16_t worker)
{
    atomic_store(&gct_self.worker, worker);
    gct_shut_lane();
}

uint64_t gct_thread_id(void)
{
    return gct_kernel_thread_id();
}

void gct_thread_attach(void)
{
    uint64_t waited_ns = 0;
    gct_notice_fork();
    if (gct_wants(GCT_LEVEL_GC))
        gct_attach(atomic_load(&gct_current_recorder), &waited_ns);
}
