/* Decides where the run is cut into slices. A slice lasts from one boundary until just before the
 * next, so every event belongs to one slice.
 *
 * There is a boundary at each round time, and at both ends of the stretch that *led to* each of the
 * longest pauses, which lasts from the end of the previous pause to its own end. If the page has no
 * room for all of them, it keeps those with the lowest rank. */
#ifndef GCT_ANALYZE_SLICES_BOUNDARIES_H
#define GCT_ANALYZE_SLICES_BOUNDARIES_H

#include "analyze/pauses/pauses.h"
#include "analyze/slices/sliced_sums.h"

/* No boundary has a higher rank than this. */
#define GCT_MAX_BOUNDARY_RANK 4096U

struct gct_boundary {
    uint64_t time_ns;
    /* Keeping the ranks up to N keeps about N round times, the N longest pauses and the N sharpest
     * changes. The two ends of the run have the rank 0. */
    uint32_t rank;
};

typedef struct {
    GArray *list; /* of struct gct_boundary, in order; empty if the run cannot be cut */
    const struct gct_scope *scope;
    uint32_t last_slice; /* the last that gct_slice_at found */
} gct_boundaries;

/* The context must outlive the boundaries. */
gct_boundaries gct_boundaries_new(const struct gct_context *context, const gct_pauses *pauses);
void gct_boundaries_clear(gct_boundaries *boundaries);

static inline size_t gct_slice_count(const gct_boundaries *boundaries)
{
    return MAX(boundaries->list->len, 1) - 1;
}

static inline struct gct_boundary *gct_boundary_at(const GArray *list, size_t index)
{
    return &g_array_index(list, struct gct_boundary, index);
}

uint32_t gct_search_slice(gct_boundaries *boundaries, uint64_t time_ns);

/* Returns the slice of an event in scope, or GCT_NONE if its time lies outside the run. */
static inline uint32_t gct_slice_at(gct_boundaries *boundaries, uint64_t time_ns)
{
    const struct gct_boundary *start = gct_boundary_at(boundaries->list, boundaries->last_slice);
    return time_ns >= start[0].time_ns && time_ns < start[1].time_ns
               ? boundaries->last_slice
               : gct_search_slice(boundaries, time_ns);
}

/* Returns the index in `list` of the boundary at this time, or GCT_NONE. */
uint32_t gct_find_boundary(const GArray *list, uint64_t time_ns);

/* Finds the boundaries between which lies what led to the pause with this index. Returns false if
 * the list lacks one of them. */
bool gct_find_pause_boundaries(const GArray *list, const gct_pauses *pauses, size_t index,
                               uint32_t *first, uint32_t *end);

/* Returns a new list of the boundaries up to a rank, and of those that the first `pause_count` of
 * the longest pauses need. Sets `merged[i]` to the slice of that list that holds slice i. */
GArray *gct_choose_boundaries(const gct_boundaries *boundaries, const gct_pauses *pauses,
                              uint32_t max_rank, size_t pause_count, uint32_t *merged);

/* Gives the best rank to the boundaries of the pause with this entry, if it has any. */
void gct_favour_pause(gct_boundaries *boundaries, const gct_pauses *pauses, uint64_t entry);

/* Lowers the ranks of the boundaries at which the first sum of any key changes most, so that a
 * short burst keeps its edges. */
void gct_rank_sharp_changes(gct_boundaries *boundaries, gct_sliced_sums *const *sums, size_t count);

#endif
