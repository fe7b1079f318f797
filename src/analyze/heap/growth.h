/* Finds the path patterns that grow, from their sizes in the snapshots and from their samples.
 *
 * Objects are compared by the pattern of their path, so that leaked strings stand apart from all
 * other strings. The sizes are exact, and so show a small leak. The samples have ages, and so show
 * a leak that a working set hides, even in a single snapshot. */
#ifndef GCT_ANALYZE_HEAP_GROWTH_H
#define GCT_ANALYZE_HEAP_GROWTH_H

#include "analyze/heap/placed_samples.h"
#include "analyze/lifetimes/sampled_growth.h"

#define GCT_MAX_COMPARED_SNAPSHOTS 32U
/* So many samples of a working set speak against growth, unless some other sample speaks for it. */
#define GCT_MIN_STEADY_SAMPLES 2U

/* The size of a pattern, a type or a suspect in each of the compared snapshots. */
struct gct_size_history {
    uint64_t bytes[GCT_MAX_COMPARED_SNAPSHOTS];
    uint64_t first_count; /* the number of objects in the first snapshot */
    uint64_t last_count;
};

struct gct_pattern_growth {
    enum gct_trend trend;
    enum gct_trend by_samples; /* SETTLED if they speak against it, and STEADY if they are silent */
    bool rests_on_samples;     /* the sizes alone do not show that trend */
    uint32_t steady_samples;   /* those of its samples that belong to a working set */
    int64_t bytes;
    int64_t count;
};

typedef struct gct_growth {
    const struct gct_context *context;
    const gct_snapshot_metadata *metadata;
    gct_patterns *patterns; /* shared by all the snapshots */
    uint32_t pattern_count;
    size_t count; /* of snapshots */
    /* For each snapshot, an array with a struct gct_object_total for each pattern. */
    GArray *totals[GCT_MAX_COMPARED_SNAPSHOTS];
    /* The caller sets these three, from progress.h, before gct_growth_judge sets `of`. */
    double positions[GCT_MAX_COMPARED_SNAPSHOTS];
    size_t busy_count;
    bool reaches_end;              /* the program did little after the last snapshot */
    bool has_samples;              /* enough of them to overrule the sizes */
    struct gct_pattern_growth *of; /* by pattern */
} gct_growth;

gct_growth *gct_growth_new(const gct_snapshot_set *set);
void gct_growth_free(gct_growth *growth);

/* Adds the next snapshot, which must have been grouped with the growth's `patterns`. */
void gct_growth_add(gct_growth *growth, const gct_grouping *grouping);

/* Call this once, after the last snapshot. `placed` lists the samples of that snapshot. */
void gct_growth_judge(gct_growth *growth, const gct_sampled_growth *sampled, const GArray *placed);

/* Adds the sizes of a pattern to a history. */
void gct_add_to_history(struct gct_size_history *history, const gct_growth *growth,
                        uint32_t pattern);

/* Returns an array with the history of each type. The caller frees it. */
struct gct_size_history *gct_type_histories(const gct_growth *growth);

enum gct_trend gct_trend_of_history(const struct gct_size_history *history,
                                    const gct_growth *growth);

/* Whether the size has grown in each of the last two stretches of the run, and not much more slowly
 * than over the whole of it. */
bool gct_has_kept_pace(const struct gct_size_history *history, const gct_growth *growth);

/* Returns the change in bytes from the first snapshot to the last. */
static inline int64_t gct_bytes_gained(const struct gct_size_history *history,
                                       const gct_growth *growth)
{
    return (int64_t)history->bytes[growth->count - 1] - (int64_t)history->bytes[0];
}

#endif
