/* How the size of a leak has changed over time, as far as the trace shows it. */
#ifndef GCT_ANALYZE_HEAP_LEAK_CURVE_H
#define GCT_ANALYZE_HEAP_LEAK_CURVE_H

#include "analyze/heap/growth.h"

#define GCT_MAX_CURVE_POINTS GCT_MAX_COMPARED_SNAPSHOTS

enum gct_curve_source {
    GCT_CURVE_UNKNOWN,
    GCT_CURVE_FROM_SNAPSHOTS,
    GCT_CURVE_FROM_CHECKS, /* the samples that were alive at each full check */
    /* The samples that are alive at the end, counted from their birth on. Members that have died
     * in between are not in it. */
    GCT_CURVE_FROM_BIRTHS
};

struct gct_leak_curve {
    enum gct_curve_source source;
    size_t count;
    uint64_t times_ns[GCT_MAX_CURVE_POINTS];
    uint64_t bytes[GCT_MAX_CURVE_POINTS];
};

/* In these two, `samples` holds indexes of samples, and `now` is the value of the clock at which
 * the leak was judged. The first takes the live samples, in order of birth. */
struct gct_leak_curve gct_curve_from_births(const gct_lifetimes *lifetimes, const GArray *samples,
                                            uint64_t now);
/* This takes the dead samples too. The curve ends with `bytes_now`. */
struct gct_leak_curve gct_curve_from_checks(const gct_lifetimes *lifetimes, const GArray *samples,
                                            uint64_t now, uint64_t bytes_now);

struct gct_leak_curve gct_curve_from_snapshots(struct gct_snapshot *const *snapshots, size_t count,
                                               const struct gct_size_history *history);

#endif
