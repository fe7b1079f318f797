/* The model behind `top`, which takes the events of a trace as it grows. This is the main header of
 * analyze/live.
 *
 * Its memory depends on the number of sites and of held samples, and not on the length of the run.
 * Once it has had a whole trace, its totals are those of `pauses`, `allocs` and `survivors`, whose
 * trackers it feeds. The files of this folder build on each other in this order:
 *
 *     view.h      the struct that callers get
 *     series.h    the sizes and rates over time
 *     growth.h    the test for lasting growth
 *     sums.h      the totals and the rate of some allocations
 *     rows.h      those sums, by row
 *     holdings.h  the bytes that each row holds, and their growth
 *     live.h      the model, which hands the events to those
 *
 * The trace comes in instalments. For each, the caller updates the context, calls gct_live_begin,
 * passes the events that the filter selects to gct_live_add, and calls gct_live_settle. */
#ifndef GCT_ANALYZE_LIVE_LIVE_H
#define GCT_ANALYZE_LIVE_LIVE_H

#include "analyze/live/view.h"
#include "trace/completeness.h"

typedef struct gct_live gct_live;

/* Call this once the reader has its first instalment. The context must outlive the model. */
gct_live *gct_live_new(const struct gct_context *context, enum gct_allocs_by by);
void gct_live_free(gct_live *live);

/* `missed_events` were removed by a size limit just before this instalment. Returns a new filter
 * for the events that the model needs. */
gct_filter *gct_live_begin(gct_live *live, enum gct_names_change change, uint64_t missed_events);
void gct_live_add(gct_live *live, const struct gct_event *events, size_t count);
void gct_live_settle(gct_live *live, bool is_last);

struct gct_live_request {
    size_t rows; /* how many the view gets for each order */
    enum gct_live_order order;
    bool needs_every_order;
    /* The present on the trace's clock, if the model has all events but those of the last moment.
     * Otherwise it is 0, and the view ends with the latest event. */
    uint64_t now_ns;
    struct gct_completeness completeness; /* of the instalments so far */
};

/* Leaves the state of the recording and its process to the caller. */
gct_live_view *gct_live_look(gct_live *live, const struct gct_live_request *request);

#endif
