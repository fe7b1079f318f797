/* One pass over a capture, which yields its events in time order. */
#ifndef GCT_READ_MLPD_PASS_H
#define GCT_READ_MLPD_PASS_H

#include "read/batch.h"
#include "read/mlpd/capture.h"

/* These are the functions of struct gct_format. The file state is a struct gct_mlpd_capture. */
void *gct_mlpd_begin_pass(void *file_state, const gct_filter *filter);
void gct_mlpd_read(void *state, struct gct_batch *batch);
void gct_mlpd_free_pass(void *state);

#endif
