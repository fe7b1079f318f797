/* Starts, replaces and stops the drain. The drain is the recorder's thread that moves events from
 * the rings to the file, supplies rings, and runs the epoch timer and the CPU sampler's timers.
 *
 * While the world is stopped, a suspended thread may hold any lock, including malloc's. So once the
 * drain has started it takes no lock, and never calls the host.
 *
 * The host's threads call the functions here. They all may wait, so none may run in a signal
 * handler. Those that create a thread (start, resume and hand_over) also need the world running. */
#ifndef GCT_RECORD_DRAIN_H
#define GCT_RECORD_DRAIN_H

#include "record/state.h"

/* Starts the drain for a recorder in the state STARTING, and waits until the drain has opened the
 * file. The state is then RECORDING, or it is ENDED and the user has been told why. */
void gct_drain_start(struct gct_recorder *recorder);

/* Waits until the state is no longer STARTING. Returns whether it is RECORDING. */
bool gct_drain_await_start(struct gct_recorder *recorder);

/* gct_drain_suspend ends the drain's thread but not the recording, and gct_drain_resume starts a
 * new thread. If that thread cannot start, the trace is closed and the user is told. */
void gct_drain_suspend(struct gct_recorder *recorder);
void gct_drain_resume(struct gct_recorder *recorder);

/* Replaces the drain's thread by a new one, which inherits the caller's privileges. The new thread
 * ends the old one itself, so there is a drain throughout, even if a collector suspends the caller
 * meanwhile. */
void gct_drain_hand_over(struct gct_recorder *recorder);

static inline struct gct_own_thread *gct_drain_thread(struct gct_session *session)
{
    return &session->drain_threads[atomic_load(&session->drain_handovers) % 2];
}

/* Ends a running recording, and waits until the trace is closed. */
void gct_drain_stop(struct gct_recorder *recorder);

/* Ends the recording, whatever state it is in, and tells the user the `reason`, which is from
 * container/failure.h. */
void gct_drain_give_up(struct gct_recorder *recorder, int reason);

#endif
