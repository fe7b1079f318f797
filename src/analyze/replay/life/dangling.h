/* Finds the occupant of an address to which a live reference still points, although that occupant
 * has been freed or has moved away. Someone who has only an address from a crash wants this object,
 * and not whichever happened to be there last. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_DANGLING_H
#define GCT_ANALYZE_REPLAY_LIFE_DANGLING_H

#include "analyze/replay/life/occupants.h"
#include "analyze/replay/life/reference.h"
#include "analyze/replay/model/guarantees.h"

struct gct_dangling {
    bool is_found;
    bool is_partial;     /* there were too many references to follow them all */
    uint64_t arrived_at; /* of the occupant */
    struct gct_reference_facts reference;
};

/* `occupants` must list every occupant of the query's address, folded or not. If several have a
 * dangling reference, this takes the one whose proven reference was seen first, since whoever
 * followed that read garbage, which may look like the others. Failing that it takes the latest,
 * whose slot has had the least time to be overwritten. */
struct gct_dangling gct_find_dangling_occupant(const struct gct_context *context,
                                               const struct gct_guarantees *guarantees,
                                               const gct_occupants *occupants);

#endif
