/* Follows an object back through its moves, to the first stay that the trace shows. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_FIRST_STAY_H
#define GCT_ANALYZE_REPLAY_LIFE_FIRST_STAY_H

#include "analyze/replay/life/occupant_search.h"

/* Returns the object as it was when that stay began. `has_gaps` says whether events are missing
 * anywhere in the scope. */
struct gct_object gct_find_first_stay(const struct gct_context *context,
                                      const struct gct_guarantees *guarantees,
                                      const struct gct_occupant *occupant, bool has_gaps);

#endif
