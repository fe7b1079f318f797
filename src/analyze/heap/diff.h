/* The `diff` analysis: it compares two traces, or two snapshots of one trace.
 *
 * Each of the two is a side, and the earlier side comes first. Three measures are compared: the
 * heap, the allocations and the pauses. If both sides are in one trace, the allocations and pauses
 * of each are counted up to its snapshot. */
#ifndef GCT_ANALYZE_HEAP_DIFF_H
#define GCT_ANALYZE_HEAP_DIFF_H

#include "analyze/heap/census.h"
#include "analyze/heap/diff_rows.h"
#include "analyze/pauses/pauses.h"
#include "analyze/profile/profile.h"

/* Says what to use as one side. */
struct gct_diff_source {
    const gct_snapshot_set *snapshots;
    struct gct_snapshot *snapshot; /* NULL if the trace has none */
    /* The snapshot stands in for the first or last one of the run, which the trace lacks. */
    bool is_substitute;
    bool is_default; /* the user did not name the snapshot, and it is meant to be the last */
    bool is_matched; /* gct_match_moments has put it in place of one that follows the teardown */
};

/* A snapshot that follows the teardown cannot be compared with one from a program at work. If the
 * default snapshots of two traces differ in that way, this makes both come from before the teardown
 * where it can. */
void gct_match_moments(struct gct_diff_source sources[2]);

struct gct_diff_side {
    struct gct_diff_source source;
    struct gct_context context;
    gct_census *census; /* NULL unless the snapshot is whole */
    gct_profile *profile;
    const struct gct_allocations *allocations; /* for the rows; they belong to the profile */
    gct_attributions *attributions;
    struct gct_diff_items items[GCT_DIFF_PAUSES]; /* for the heap and the allocations */
    bool heap_rows_are_estimated;
    bool lacks_heap_rows; /* the trace cannot tell which code allocated the snapshot's objects */
    gct_pauses *pauses;
    struct gct_completeness completeness;
    bool is_recorded[GCT_DIFF_MEASURES]; /* the trace has data for the measure */
    /* The trace has at most a part of the measure. Comparing a part of one run with the whole of
     * another would show a false change, so such a measure is not compared. */
    bool is_partial[GCT_DIFF_MEASURES];
};

static inline bool gct_has_measure(const struct gct_diff_side *side, enum gct_diff_measure measure)
{
    return side->is_recorded[measure] && !side->is_partial[measure];
}

/* How much the bytes in the heap may grow, and likewise the allocated bytes. If both sides are in
 * one trace, the limit applies to the heap alone. */
struct gct_diff_limit {
    bool is_set;
    bool is_percentage;
    double amount;
};

/* Why the limit cannot be checked. */
enum gct_diff_obstacle {
    GCT_NO_OBSTACLE,
    GCT_OBSTACLE_DAMAGE,
    GCT_OBSTACLE_PARTIAL_RUN,
    GCT_OBSTACLE_NO_SNAPSHOT,    /* the intended snapshot is missing or incomplete */
    GCT_OBSTACLE_UNLIKE_MOMENTS, /* only this side's snapshot follows the teardown */
    GCT_OBSTACLE_ONE_SIDED,      /* only one side has the measure */
    GCT_OBSTACLE_NO_DATA         /* neither side has a heap or allocations */
};

typedef struct gct_diff {
    struct gct_diff_side sides[2];
    enum gct_allocs_by by;
    GArray *changes; /* of struct gct_change, the largest change in bytes first */

    struct gct_diff_limit limit;
    bool exceeds_limit[GCT_DIFF_MEASURES];
    enum gct_diff_obstacle obstacle;
    size_t obstacle_side;                   /* the side that causes the obstacle */
    enum gct_diff_measure obstacle_measure; /* for GCT_OBSTACLE_ONE_SIDED */
} gct_diff;

/* The sides differ in their trace or their scope, so this reads each with its own driver. */
gct_diff *gct_diff_of(const struct gct_diff_source sources[2], enum gct_allocs_by by,
                      struct gct_diff_limit limit);
void gct_diff_free(gct_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_diff, gct_diff_free)

static inline bool gct_is_above_limit(const gct_diff *diff)
{
    return !diff->obstacle &&
           (diff->exceeds_limit[GCT_DIFF_HEAP] || diff->exceeds_limit[GCT_DIFF_ALLOCATIONS]);
}

#endif
