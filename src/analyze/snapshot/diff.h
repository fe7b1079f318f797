/* Compares two traces, or two moments of one, by what the other analyses say of each. */
#ifndef GCT_ANALYZE_SNAPSHOT_DIFF_H
#define GCT_ANALYZE_SNAPSHOT_DIFF_H

#include "analyze/snapshot/snapshots.h"

struct gct_diff_side {
    const char *name; /* for notices */
    const gct_snapshots *snapshots;
    struct gct_snapshot *snapshot; /* NULL if it has none */
    /* The snapshot stands in for the run's first or last, which the trace does not have. */
    bool is_substitute;
};

/* How much the bytes in the heap, and those allocated, may each grow. */
struct gct_diff_limit {
    bool is_set;
    bool is_percentage;
    double amount;
};

enum gct_diff_outcome {
    GCT_DIFF_WITHIN,
    GCT_DIFF_ABOVE,
    GCT_DIFF_UNDECIDED /* the limit could not be checked; a notice says why */
};

/* If the sides share their `snapshots`, allocations and pauses are counted up to each snapshot, and
 * the limit is for the heap alone. Rows are the types that differ. */
enum gct_diff_outcome gct_analyze_diff(const struct gct_diff_side sides[2],
                                       struct gct_diff_limit limit, struct gct_result *result);

#endif
