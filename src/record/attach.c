/* Waits for the drain to supply rings, and starts the recording of a forked child. */
#include "record/attach.h"

#include "record/drain.h"
#include "record/fork.h"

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

void gct_thread_attach(void)
{
    uint64_t waited_ns = 0;
    gct_notice_fork();
    if (gct_wants(GCT_LEVEL_GC))
        gct_attach(atomic_load(&gct_current_recorder), &waited_ns);
}
