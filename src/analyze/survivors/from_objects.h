/* Finds the life of every object, from a replay of the heap.
 *
 * If the trace has all of the collector's steps, the heap model says which objects each collection
 * kept. Other traces have only allocations and moves, from a collector that moves its young
 * survivors. A young object that stays behind then counts as dead, until a later move or a snapshot
 * shows that it was only pinned. */
#ifndef GCT_ANALYZE_SURVIVORS_FROM_OBJECTS_H
#define GCT_ANALYZE_SURVIVORS_FROM_OBJECTS_H

#include "analyze/survivors/tally.h"

/* Whether the trace's events show what becomes of every object, in one of those two ways. */
bool gct_shows_lives_of_objects(const struct gct_survival_evidence *evidence);

/* Whether they also show the deaths of old objects. */
bool gct_shows_ends_of_objects(const struct gct_survival_evidence *evidence);

/* If `leaves_ends` is true, another source gives what is live, the ages, and the survivors of full
 * collections. */
struct gct_consumer gct_object_lives_consumer(gct_survivors *result,
                                              const struct gct_survival_evidence *evidence,
                                              bool leaves_ends);

#endif
