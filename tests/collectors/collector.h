/* What the program asks of a collector. A collector works only when the program calls `work`, which
 * it does between two of its operations, so every reference is then in a root or in an object. */
#ifndef COLLECTORS_COLLECTOR_H
#define COLLECTORS_COLLECTOR_H

#include "object.h"

#include <gctrail/collector.h>

/* The allocations between the end of one collection and the start of the next. */
#define ALLOCATIONS_PER_CYCLE 40

/* Every function but `allocate` and `work` may be NULL. */
struct collector {
    const char *name;
    struct gct_design design; /* log.c adds the promises */
    bool has_work_list;

    void (*start)(void);
    struct object *(*allocate)(enum kind kind, size_t length);
    /* Returns the interned string with this number. */
    struct object *(*intern)(unsigned number);
    /* The fast and the slow path of the write barrier, which run before a field gets `value`. */
    bool (*needs_barrier)(const struct object *holder, const struct slot *slot,
                          const struct object *value);
    void (*barrier)(struct object *holder, struct slot *slot, struct object *value);
    /* Runs after any strong reference has been written, to a root or to a field. */
    void (*count)(struct object *old_value, struct object *value);
    /* The read barrier for a reference that the program takes from a weak slot or an ephemeron. */
    void (*read_weak)(struct object *value);
    void (*work)(void);
    /* Completes the collection that is under way. */
    void (*finish)(void);
    /* Says whether the collector takes this object for dead, but has not reclaimed it yet. */
    bool (*is_dead)(const struct object *object);
    /* Frees everything, as the program exits. */
    void (*destroy)(void);
};

extern const struct collector dijkstra_collector, steele_collector, snapshot_collector,
    concurrent_collector, sticky_collector, promoting_collector, cheney_collector,
    sliding_collector, counting_collector;

/* The collections that have ended, together with their sweeps. */
extern unsigned completed_collections;

#endif
