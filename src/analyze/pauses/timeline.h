/* The timeline of the HTML report: pauses, allocation and sizes over time, in an amount of
 * memory that does not grow with the trace.
 *
 * The period of the pauses is cut into bins of equal length. Where a bin cannot keep everything, it
 * keeps the extremes: its longest pause and its highest size. A spike therefore always shows. */
#ifndef GCT_ANALYZE_PAUSES_TIMELINE_H
#define GCT_ANALYZE_PAUSES_TIMELINE_H

#include "analyze/pauses/pauses.h"

enum gct_gauge {
    GCT_GAUGE_HEAP_SIZE,           /* from `heap_size` events */
    GCT_GAUGE_LIVE_SIZE,           /* of a whole snapshot */
    GCT_GAUGE_SURVIVING_SIZE,      /* reported after a collection that has examined every object */
    GCT_GAUGE_ESTIMATED_LIVE_SIZE, /* the same, from followed samples */
    /* Of the objects that any collection has left. That includes the garbage in the generations
     * that it did not examine. */
    GCT_GAUGE_USED_SIZE,
    GCT_GAUGE_RESIDENT_SIZE,
    GCT_GAUGES
};

struct gct_size_reading {
    uint64_t time_ns;
    uint64_t bytes;
};

/* What one bin keeps of the readings of one gauge. */
struct gct_bin_sizes {
    bool has_reading;
    struct gct_size_reading peak;
    struct gct_size_reading last;
};

struct gct_timeline_bin {
    uint64_t allocated_bytes;
    uint64_t paused_ns;   /* without the recorder's time */
    bool may_lack_events; /* they were dropped, or the file is damaged there */
    struct gct_bin_sizes sizes[GCT_GAUGES];
};

typedef struct gct_timeline {
    const gct_pauses *pauses;
    /* There are no bins if the events cannot be placed in time. The arrays below are then empty. */
    struct gct_timeline_bin *bins;
    size_t bin_count;
    double bins_per_ns;
    /* Pointers to the pauses to draw, with the longest first. If there are too many to draw, these
     * are the longest pause of each bin, and the longest of the others. */
    GPtrArray *shown_pauses;
    GArray *utilisation; /* of struct gct_utilisation, for ten window lengths in each decade */
    GArray *program_utilisation; /* the same without the recorder's time; empty if that is 0 */
    bool reports_used_size;      /* otherwise any readings of that gauge are estimates */
    /* Allocations have no times of their own, so their bytes are spread evenly between pauses. */
    bool averages_allocation;
    struct gct_completeness completeness;
} gct_timeline;

/* `pauses` must have been added to the same driver before, and must outlive the timeline. The bins
 * depend on the period of the pauses, so they are filled in a second pass. */
gct_timeline *gct_timeline_collect(gct_driver *driver, const gct_pauses *pauses);
void gct_timeline_free(gct_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_timeline, gct_timeline_free)

/* Call these after the driver has run. The first takes each whole heap snapshot. The second takes
 * an estimate of the used or the live size, and ignores it if the collector has reported that. */
void gct_timeline_add_live_size(gct_timeline *timeline, uint64_t time_ns, uint64_t bytes);
void gct_timeline_add_estimate(gct_timeline *timeline, enum gct_gauge gauge, uint64_t time_ns,
                               uint64_t bytes);

#endif
