/* Repairs the roots of a trace that has the trait `logs_roots_before_move`.
 *
 * In such a trace, a root that points to a young object has the address from before the collection
 * moved the object, and the snapshot has no object there. We call that root stale. It cannot be
 * ignored, because it is often a static field that holds most of the heap. */
#ifndef GCT_ANALYZE_HEAP_STALE_ROOTS_H
#define GCT_ANALYZE_HEAP_STALE_ROOTS_H

#include "analyze/heap/graph.h"

/* Applies the moves that are logged in the snapshot's pause to an array of uint64_t addresses. This
 * makes a pass of its own. */
void gct_update_stale_roots(const struct gct_context *context, const struct gct_snapshot *snapshot,
                            GArray *addresses);

/* Guesses the stale roots when the moves were not logged. Every object of a snapshot is alive, so
 * this adds as few conditional roots as make all objects reachable. Returns how many it added. */
uint32_t gct_guess_roots(gct_graph *graph);

#endif
