/* Finds the spans of time in which a thread's events are missing because its buffers are
 * damaged. */
#ifndef GCT_READ_MLPD_GAPS_H
#define GCT_READ_MLPD_GAPS_H

#include "read/mlpd/capture.h"

/* Derives a `lost` event with a count of 0 for each such span. */
void gct_mlpd_mark_gaps(struct gct_mlpd_capture *capture);

#endif
