/* The recorder's global variables, and the requests to flush the rings. */
#include "record/state.h"

struct gct_recorder *_Atomic gct_current_recorder;
_Atomic bool gct_system_calls_are_filtered;

void gct_drain_flush(struct gct_recorder *recorder)
{
    struct gct_session *session = &recorder->session;
    uint64_t ticket = atomic_fetch_add(&session->flushes_asked, 1) + 1;
    gct_wake_drain(session);
    for (uint32_t seen = atomic_load(&session->progress);
         gct_is_recording(recorder) && atomic_load(&session->flushes_done) < ticket;
         seen = atomic_load(&session->progress))
        gct_await_progress(session, seen);
}

void gct_flush(void)
{
    struct gct_recorder *recorder = gct_running_recorder();
    if (recorder)
        gct_drain_flush(recorder);
}

void gct_flush_soon(void)
{
    struct gct_recorder *recorder = atomic_load(&gct_current_recorder);
    if (recorder)
        gct_request_and_wake(&recorder->session, &recorder->session.transfer_wanted);
}
