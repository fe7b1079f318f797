/* The recorder's one thread. It moves events from the rings to the file, supplies rings, and keeps
 * the millisecond tick and the sampler's timers. With the world stopped a frozen thread may hold
 * any lock, malloc's included, so once started it takes none, and never calls the host. */
#ifndef GCT_RECORD_DRAIN_H
#define GCT_RECORD_DRAIN_H

#include "record/recorder.h"

/* Starts the thread for a recorder in the state STARTING, and waits until it has opened the file.
 * The state is then RECORDING, or ENDED with the reason said. */
void gct_drain_start(struct gct_recorder *recorder);

/* Waits until the state is no longer STARTING. Returns whether it is RECORDING. */
bool gct_drain_await_start(struct gct_recorder *recorder);

/* Returns when the events committed so far are in blocks, or the recording has ended. */
void gct_drain_flush(struct gct_recorder *recorder);

/* Ends the thread but not the recording, and starts another in its place. If that cannot start,
 * the trace is closed, with a message. */
void gct_drain_suspend(struct gct_recorder *recorder);
void gct_drain_resume(struct gct_recorder *recorder);

/* Replaces the thread by one that the caller starts. The new one ends the old one, so there is a
 * drain throughout, even if a collector suspends the caller meanwhile. */
void gct_drain_hand_over(struct gct_recorder *recorder);

static inline struct gct_own_thread *gct_drain_thread(struct gct_session *session)
{
    return &session->drain_threads[atomic_load(&session->drain_handovers) % 2];
}

/* Returns when the trace is closed. */
void gct_drain_stop(struct gct_recorder *recorder);

/* The same for a recorder in any state, with a reason from failure.h, which the user is told. */
void gct_drain_give_up(struct gct_recorder *recorder, int reason);

#endif
