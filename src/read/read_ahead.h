/* A thread that fills the next batches while the caller works on an earlier one. It takes
 * about a sixth of the work of `check` off the caller's thread, and over a third of the work of
 * `mprof-report` on a capture of calls. */
#ifndef GCT_READ_READ_AHEAD_H
#define GCT_READ_READ_AHEAD_H

#include "read/batch.h"

struct gct_read_ahead;

typedef void gct_batch_filler(void *state, struct gct_batch *batch);

/* Starts a thread that calls `fill` until that leaves a batch empty. Returns NULL if no thread can
 * be created. */
struct gct_read_ahead *gct_read_ahead_start(gct_batch_filler *fill, void *state, bool packs_calls);
void gct_read_ahead_stop(struct gct_read_ahead *ahead);

/* Returns the next batch, which is valid until the next call. Once it has returned the empty batch,
 * the thread has finished with `state`, and this must not be called again. */
const struct gct_batch *gct_read_ahead_next(struct gct_read_ahead *ahead);

#endif
