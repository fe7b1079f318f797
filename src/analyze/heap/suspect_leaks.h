/* Describes each suspect as a leak: its sizes, its holders, and the stacks and ages of its
 * samples. */
#ifndef GCT_ANALYZE_HEAP_SUSPECT_LEAKS_H
#define GCT_ANALYZE_HEAP_SUSPECT_LEAKS_H

#include "analyze/heap/leaks.h"
#include "analyze/heap/live_samples.h"
#include "analyze/heap/pattern_dominators.h"

typedef struct gct_suspect_leaks gct_suspect_leaks;

/* Judges the growth, whose last snapshot is `graph`, and does all that needs that graph's
 * references. */
gct_suspect_leaks *gct_suspect_leaks_find(const gct_leaks *leaks, gct_growth *growth,
                                          const gct_graph *graph, const gct_grouping *grouping);

guint gct_suspect_count(const gct_suspect_leaks *found);

/* Whether the stacks are better found by following the trace's moves than from followed samples.
 * If so, call gct_suspect_leaks_add_moved for the last snapshot. `samples` may be NULL. */
bool gct_suspect_leaks_need_moves(const gct_suspect_leaks *found);
void gct_suspect_leaks_add_moved(gct_suspect_leaks *found, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples);

/* Appends the leaks to `list`, and frees `found`. It sets an item of `is_explained` for each
 * cluster whose samples belong to those leaks. The dominators are needed if there is any suspect.
 */
void gct_suspect_leaks_finish(gct_suspect_leaks *found, const gct_pattern_dominators *first,
                              const gct_pattern_dominators *last, GArray *list, bool *is_explained);

#endif
