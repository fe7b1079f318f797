/* The millisecond tick. It advances the epoch, which makes each thread read the clock at its next
 * event. It runs only while threads are emitting events that read no clock. */
#ifndef GCT_RECORD_TICK_H
#define GCT_RECORD_TICK_H

#include "record/recorder.h"

/* For a thread that has opened its lane. */
void gct_tick_request(struct gct_session *session);

/* For the drain, to call at least whenever `next_tick_ns` is due. */
void gct_tick(struct gct_session *session, uint64_t now_ns);

#endif
