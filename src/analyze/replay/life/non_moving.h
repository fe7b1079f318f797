/* Lives in a heap whose objects never move, and whose collector does not log what it sweeps. The
 * heap model cannot follow such a heap, and is not needed for it. An object is known to have died
 * when a complete snapshot lacks it, or when its memory is reused. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_NON_MOVING_H
#define GCT_ANALYZE_REPLAY_LIFE_NON_MOVING_H

#include "analyze/replay/life/follow.h"

gct_occupants gct_find_non_moving_occupants(const struct gct_context *context,
                                            const struct gct_guarantees *guarantees,
                                            const struct gct_life_query *query);

/* Whether the occupant's allocation or free may be out of order with that of another thread at the
 * same address. */
static inline bool gct_has_uncertain_order(const struct gct_occupant *occupant)
{
    return occupant->object.flags & GCT_OBJECT_UNCERTAIN &&
           occupant->departure != GCT_MISSING_FROM_SNAPSHOT;
}

/* Does what gct_follow_object does. The summary is uncertain if the order of the occupant is, or if
 * a collection may have freed the object after the last event that showed it. */
struct gct_life_summary gct_follow_non_moving(const struct gct_context *context,
                                              const struct gct_guarantees *guarantees,
                                              const struct gct_occupant *occupant,
                                              struct gct_history *history);

#endif
