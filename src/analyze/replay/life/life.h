/* The analysis behind `life`, which shows what happened to the object at an address.
 *
 * Modelling the whole heap would take memory for every object, so `life` makes several passes
 * instead. Each watches only a few addresses, which the pass before it has found:
 *   1. It works out the guarantees of the trace.
 *   2. It lists the occupants of the address, and chooses the one that the query means. For a query
 *      without an entry, that is one with a dangling reference if there is any, and else the last.
 *   3. It follows that object back through its moves, to its first stay.
 *   4. It follows the object forwards from there, and writes its history.
 *   5. It finds the holders of the slots that the history names.
 *   6. It finds what still pointed at the object when it moved away from the address, or died.
 * Only the first pass is shared with the driver's other consumers. non_moving.h replaces steps 2
 * and 3 for a collector that neither moves objects nor logs their deaths. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_LIFE_H
#define GCT_ANALYZE_REPLAY_LIFE_LIFE_H

#include "analyze/replay/life/dangling.h"
#include "analyze/replay/life/referrers.h"
#include "analyze/replay/model/replay.h"
#include "trace/completeness.h"

enum gct_fate { GCT_FATE_UNKNOWN, GCT_FATE_ALIVE, GCT_FATE_FREED, GCT_FATE_UNLOADED };

/* Things that the user should know in order to read the answer rightly. */
enum gct_life_caveat {
    /* Why no object was found. */
    GCT_ONLY_LATER_OCCUPANTS,
    GCT_NEVER_OCCUPIED,
    GCT_NO_ALLOCATIONS_LOGGED,

    /* For a heap whose objects never move. */
    GCT_OCCUPANTS_MAY_BE_REORDERED,
    GCT_MAY_HAVE_DIED_UNSEEN,
    GCT_MAY_BE_A_LOOKALIKE, /* another object of the same size and site may have replaced it */
    GCT_IS_A_BATCH,         /* see struct gct_type_site */

    /* For any other heap. */
    GCT_LIVED_IN_GAP,
    GCT_MOVES_NOT_PROMISED,
    GCT_FREES_NOT_PROMISED,
    GCT_NO_TRACING_LOGGED,
    GCT_REUSED_WITHOUT_FREE,
    GCT_DEAD_BUT_NOT_FREED,
    GCT_STACK_NOT_GIVEN,
    GCT_STACK_NOT_SAMPLED,

    /* Why the object may not be the one that the user meant. */
    GCT_GAP_MAY_HIDE_SUCCESSOR,
    GCT_SUCCESSOR_MAY_BE_UNLOGGED,
    GCT_EARLIER_OBJECT_BEGAN_HERE, /* the address is interior; see `earlier_arrival` */
    GCT_DANGLING_MAY_BE_MISSED,    /* there were too many references to follow */

    GCT_REFERRERS_ARE_PARTIAL,
    GCT_LIFE_CAVEATS
};

typedef struct {
    const struct gct_context *context; /* of the driver that collects this */
    struct gct_life_query query;
    struct gct_guarantees guarantees;

    /* If a dangling reference has decided the choice, `choice` asks for its occupant. Otherwise it
     * is the query. */
    struct gct_life_query choice;
    struct gct_dangling dangling;
    uint64_t last_arrival; /* of the last occupant, if `dangling` has been preferred to it */
    gct_occupants occupants;
    uint64_t unlisted_occupants;
    const struct gct_occupant *chosen; /* NULL if no object was found */
    bool is_stale;                     /* it had left the address by the entry asked about */
    uint64_t earlier_arrival; /* of the last earlier occupant that began exactly at the address */

    /* These describe the chosen object, and are empty if there is none. */
    struct gct_life_summary summary;
    struct gct_history history;
    enum gct_fate fate;
    struct gct_object_referrers at_move; /* away from the address that was asked about */
    struct gct_object_referrers at_death;
    const char *site; /* that allocated it, if the type with which it arrived says so */

    bool caveats[GCT_LIFE_CAVEATS];
    struct gct_replay_totals replay; /* of the search for the occupants */
    struct gct_completeness completeness;
} gct_life;

gct_life *gct_life_collect(gct_driver *driver, struct gct_life_query query);
void gct_life_free(gct_life *life);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_life, gct_life_free)

#endif
