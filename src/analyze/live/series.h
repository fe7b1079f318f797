/* The sizes, the allocation and the pauses over time, in a fixed number of points. When the run
 * outgrows them, each two points become one. */
#ifndef GCT_ANALYZE_LIVE_SERIES_H
#define GCT_ANALYZE_LIVE_SERIES_H

#include "analyze/live/view.h"

enum gct_live_gauge { GCT_LIVE_HEAP, GCT_LIVE_USED, GCT_LIVE_RESIDENT, GCT_LIVE_GAUGES };

struct gct_series {
    uint64_t first_ns;
    uint64_t point_ns;
    unsigned count;
    struct gct_series_point {
        uint64_t peaks[GCT_LIVE_GAUGES]; /* each may be GCT_LIVE_UNKNOWN */
        uint64_t allocated_bytes;
        uint64_t max_pause_ns;
        bool lacks_allocations; /* some of them were not recorded, or have been missed */
    } points[GCT_LIVE_MAX_POINTS];
    /* These two hold from the last point on. */
    uint64_t sizes[GCT_LIVE_GAUGES];
    bool lacks_allocations;
};

void gct_series_init(struct gct_series *series, uint64_t first_ns);

/* Returns the point that includes the time, after extending the series to it. */
struct gct_series_point *gct_series_point_at(struct gct_series *series, uint64_t time_ns);

void gct_series_set_size(struct gct_series *series, enum gct_live_gauge gauge, uint64_t time_ns,
                         uint64_t bytes);
void gct_series_set_lack(struct gct_series *series, uint64_t time_ns, bool lacks_allocations);

/* Nothing is known from the end of the series up to this time, and the sizes stay unknown until
 * they are set again. */
void gct_series_skip_to(struct gct_series *series, uint64_t time_ns);

/* Sets the points of the view, up to its `now_ns`. The trace has all events up to `settled_ns`. */
void gct_series_show(const struct gct_series *series, uint64_t settled_ns, gct_live_view *view);

#endif
