/* The epoch timer advances the epoch each millisecond. That makes each thread read the clock at its
 * next event, so events that read no clock themselves still get a time that is good to a
 * millisecond. The timer runs only while threads are emitting such events. */
#ifndef GCT_RECORD_EPOCH_TIMER_H
#define GCT_RECORD_EPOCH_TIMER_H

#include "record/state.h"

/* Keeps the timer running. A thread calls this when it has opened its write cursor. It never waits,
 * so it may run with the world stopped. */
void gct_request_epoch_timer(struct gct_session *session);

/* Advances the epoch if that is due. The drain must call this no later than `next_epoch_ns`. */
void gct_run_epoch_timer(struct gct_session *session, uint64_t now_ns);

#endif
