/* Finds the occupants of an address, with a replay that watches only that address. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_OCCUPANT_SEARCH_H
#define GCT_ANALYZE_REPLAY_LIFE_OCCUPANT_SEARCH_H

#include "analyze/replay/life/occupants.h"
#include "analyze/replay/model/replay.h"

/* Returns how the stay of the object ends if this step removes it. */
enum gct_departure gct_departure_by(const struct gct_heap_model *model,
                                    const struct gct_object *object, const struct gct_step *step);

/* Stores the replay's totals in `totals`, unless that is NULL. */
gct_occupants gct_find_occupants(const struct gct_context *context,
                                 const struct gct_guarantees *guarantees,
                                 const struct gct_life_query *query,
                                 struct gct_replay_totals *totals);

#endif
