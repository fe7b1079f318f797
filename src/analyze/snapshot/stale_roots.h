/* Mono 4 logs a root before the collection moves its object, so in its captures the root of a young
 * object has an address that the snapshot lacks. Often that is a static which holds most of it. */
#ifndef GCT_ANALYZE_SNAPSHOT_STALE_ROOTS_H
#define GCT_ANALYZE_SNAPSHOT_STALE_ROOTS_H

#include "analyze/snapshot/graph.h"

bool gct_roots_may_be_stale(const struct gct_subject *subject);

/* Takes addresses (uint64_t) through the moves that are logged in the snapshot's pause. */
void gct_follow_moves(const struct gct_subject *subject, const struct gct_snapshot *snapshot,
                      GArray *addresses);

/* For when no moves were logged: every object is alive, so those that lead to all the unreached
 * ones get a conditional root. Returns how many that took. */
uint32_t gct_guess_roots(gct_graph *graph);

#endif
