/* The part of the `leaks` analysis that reads snapshots. It compares them, and describes each
 * suspect as a leak, with its holders.
 *
 * The finder holds the state between graphs. results.c drives it in these steps:
 *   1. It passes each graph that the finder wants to gct_leak_finder_add, in order. When that asks
 *      for the dominators, it passes those to gct_leak_finder_measure.
 *   2. It does the same for each snapshot that gct_leak_finder_missing names.
 *   3. It calls gct_leak_finder_finish. */
#ifndef GCT_ANALYZE_HEAP_LEAK_FINDER_H
#define GCT_ANALYZE_HEAP_LEAK_FINDER_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/leaks.h"
#include "analyze/heap/live_samples.h"

typedef struct gct_leak_finder gct_leak_finder;

/* `leaks` must have had its pass. The dominators of the first snapshot are needed only if there
 * turn out to be suspects. With `avoids_reload`, the finder asks for them at once, and so does not
 * need that snapshot twice. */
gct_leak_finder *gct_leak_finder_new(gct_leaks *leaks, const gct_snapshot_set *set,
                                     bool avoids_reload);

bool gct_leak_finder_wants(const gct_leak_finder *finder, const struct gct_snapshot *snapshot);

/* The patterns with which each graph must be grouped, along paths of the kind GCT_PATHS_STABLE. */
gct_patterns *gct_leak_finder_patterns(const gct_leak_finder *finder);

/* The graph must still have its references and their offsets. Returns whether the finder needs its
 * dominators. */
bool gct_leak_finder_add(gct_leak_finder *finder, const gct_graph *graph,
                         const gct_grouping *grouping);

/* Returns true if the finder needs gct_leak_finder_add_samples for this graph. */
bool gct_leak_finder_measure(gct_leak_finder *finder, const gct_graph *graph,
                             const gct_grouping *grouping, const gct_dominators *tree);

void gct_leak_finder_add_samples(gct_leak_finder *finder, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples);

/* Returns a snapshot that must be loaded again, or NULL if the finder has all that it needs. */
struct gct_snapshot *gct_leak_finder_missing(const gct_leak_finder *finder);

/* Completes the leaks, and frees the finder. */
void gct_leak_finder_finish(gct_leak_finder *finder);

#endif
