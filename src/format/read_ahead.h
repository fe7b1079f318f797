/* A thread that fills batches while the caller works on earlier ones. From its start to its stop,
 * the format's state, and all that it changes in the trace, are that thread's alone. */
#ifndef GCT_FORMAT_READ_AHEAD_H
#define GCT_FORMAT_READ_AHEAD_H

#include "format/trace.h"

struct gct_read_ahead;

/* NULL if no thread can be had. */
struct gct_read_ahead *gct_read_ahead_start(const struct gct_format *format, void *state,
                                            enum gct_calls_as calls_as);
void gct_read_ahead_stop(struct gct_read_ahead *ahead);

/* It lasts until the next call. It is empty once the trace has ended. */
const struct gct_batch *gct_read_ahead_next(struct gct_read_ahead *ahead);

#endif
