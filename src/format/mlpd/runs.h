/* The part of a pass that hands whole runs of records to the loops of calls.h and objects.h. Each
 * function returns how many events it has got past, wanted or not, which may be none. */
#ifndef GCT_FORMAT_MLPD_RUNS_H
#define GCT_FORMAT_MLPD_RUNS_H

#include "format/mlpd/merge.h"
#include "format/mlpd/plan.h"

struct gct_mlpd_run {
    const struct gct_mlpd_capture *capture;
    const struct gct_mlpd_plan *plan;
    struct gct_batch *batch;
    uint64_t entry;         /* of the next event */
    uint64_t before_time;   /* from which on another of the pass's events may come first */
    uint64_t unwanted_time; /* likewise for the events that the pass only counts */
};

/* From the cursor that leads. */
size_t gct_mlpd_read_run(const struct gct_mlpd_run *run, struct gct_mlpd_cursor *cursor);

/* For as long as threads take short turns at making calls, which must be wanted. */
size_t gct_mlpd_read_turns(const struct gct_mlpd_run *run, struct gct_mlpd_merge *merge);

#endif
