/* The part of a pass that decodes many similar records at once, with the loops of calls.h and
 * objects.h. Each function returns how many events it has consumed, whether they were wanted or
 * not. That number may be 0.
 *
 * Decoding in bulk makes `mprof-report` on a capture of calls nearly four times as fast. */
#ifndef GCT_READ_MLPD_BULK_H
#define GCT_READ_MLPD_BULK_H

#include "read/batch.h"
#include "read/mlpd/merge.h"
#include "read/mlpd/plan.h"

struct gct_mlpd_bulk {
    const struct gct_mlpd_capture *capture;
    const struct gct_mlpd_plan *plan;
    struct gct_batch *batch;
    uint64_t entry;         /* of the next event */
    uint64_t before_time;   /* from this time on, another wanted event may come first */
    uint64_t unwanted_time; /* from this time on, an event that is only counted may come first */
};

/* Reads the calls or objects that come next in the leading source. */
size_t gct_mlpd_read_bulk(const struct gct_mlpd_bulk *bulk, struct gct_mlpd_source *source);

/* Reads calls for as long as threads alternate after a few calls each. The plan must want calls.
 * This makes reading such calls about twice as fast. */
size_t gct_mlpd_read_alternating_calls(const struct gct_mlpd_bulk *bulk,
                                       struct gct_mlpd_merge *merge);

#endif
