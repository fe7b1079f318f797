/* Finds what grows from one snapshot to the next.
 *
 * Objects are compared by the pattern of their path, so that leaked strings stand apart from all
 * other strings. A suspect is a set of patterns that grow together, because they lie below one
 * another or below the same array. Those patterns are the suspect's members, and a pattern belongs
 * to at most one suspect. */
#ifndef GCT_ANALYZE_HEAP_GROWTH_H
#define GCT_ANALYZE_HEAP_GROWTH_H

#include "analyze/heap/patterns.h"
#include "analyze/heap/trend.h"

/* Growth by fewer bytes than this is not reported. */
#define GCT_MIN_GROWTH_BYTES 1024

/* The size of a pattern, a type or a suspect in each of the compared snapshots. */
struct gct_size_history {
    uint64_t bytes[GCT_MAX_COMPARED_SNAPSHOTS];
    uint64_t first_count; /* the number of objects in the first snapshot */
    uint64_t last_count;
};

struct gct_suspect {
    enum gct_trend trend;
    uint32_t pattern; /* the member after which the suspect is named */
    GArray *members;  /* of uint32_t */
};

typedef struct gct_growth {
    const struct gct_traits *traits;
    const gct_snapshot_metadata *metadata;
    gct_patterns *patterns; /* shared by all the snapshots */
    uint32_t pattern_count;
    size_t count; /* of snapshots */
    /* For each snapshot, an array with a struct gct_object_total for each pattern. */
    GArray *totals[GCT_MAX_COMPARED_SNAPSHOTS];
    GArray *suspects;     /* of struct gct_suspect */
    uint32_t *suspect_of; /* by pattern, or GCT_NONE; NULL until gct_growth_find_suspects */
} gct_growth;

gct_growth *gct_growth_new(const gct_snapshot_set *set);
void gct_growth_free(gct_growth *growth);

/* Adds the next snapshot, which must have been grouped with the growth's `patterns`. */
void gct_growth_add(gct_growth *growth, const gct_grouping *grouping);

/* Call this once, after the last snapshot. With fewer than two snapshots there are no suspects. */
void gct_growth_find_suspects(gct_growth *growth);

/* Adds the sizes of a pattern to a history. */
void gct_add_to_history(struct gct_size_history *history, const gct_growth *growth,
                        uint32_t pattern);

/* Returns the change in bytes from the first snapshot to the last. */
static inline int64_t gct_bytes_gained(const struct gct_size_history *history,
                                       const gct_growth *growth)
{
    return (int64_t)history->bytes[growth->count - 1] - (int64_t)history->bytes[0];
}

#endif
