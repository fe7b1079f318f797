/* Where in time the events of lost buffers are missing. */
#ifndef GCT_FORMAT_MLPD_GAPS_H
#define GCT_FORMAT_MLPD_GAPS_H

#include "format/mlpd/capture.h"

/* Adds a `lost` event with a count of 0 to the extras for each such span of a thread. */
void gct_mlpd_mark_gaps(struct gct_mlpd_capture *capture);

#endif
