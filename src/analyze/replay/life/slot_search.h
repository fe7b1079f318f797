/* Finds the slots that have held certain values, and their holders. A replay knows an object only
 * if it has watched the object's address since before its arrival, so these must be found first. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_SLOT_SEARCH_H
#define GCT_ANALYZE_REPLAY_LIFE_SLOT_SEARCH_H

#include "analyze/replay/life/sightings.h"
#include "event/match.h"

struct gct_slot_query {
    struct gct_sorted_values values;
    uint64_t first_entry;
    /* The search ends when an object arrives at `address` after this entry, which may be
     * GCT_NO_ENTRY. */
    uint64_t departed_at;
    uint64_t address;
};

struct gct_found_slots {
    GArray *addresses;      /* of uint64_t: the slots, the holders and the values, in any order */
    uint64_t sightings;     /* how many events showed one of the values in a reference */
    uint64_t last_entry;    /* of those events */
    bool slots_are_holders; /* see gct_slots_are_holders */
    bool lacks_holders;     /* one of the events is a scan without a holder */
    bool is_partial;        /* there were too many slots, so the earliest are left out */
};

/* The caller frees `addresses`. */
struct gct_found_slots gct_find_slots(const struct gct_context *context,
                                      const struct gct_guarantees *guarantees,
                                      const struct gct_slot_query *query);

#endif
