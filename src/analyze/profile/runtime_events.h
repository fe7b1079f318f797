/* Counts the runtime events: exceptions, GC handles, finalizers and waits for contended locks.
 *
 * These events identify an object only by its address. To tell its type, and to recognise a lock
 * after its object has moved, this module also follows allocations and moves. */
#ifndef GCT_ANALYZE_PROFILE_RUNTIME_EVENTS_H
#define GCT_ANALYZE_PROFILE_RUNTIME_EVENTS_H

#include "analyze/profile/address_map.h"
#include "analyze/profile/counts.h"
#include "analyze/profile/stack_tree.h"

/* The kinds are numbered as in the events `handle_created` and `exception_clause`. */
#define GCT_HANDLE_KINDS 4
#define GCT_CLAUSE_KINDS 5

/* Where the program was when it caused an event. Each member is NULL if it is unknown. */
struct gct_call_site {
    const struct gct_location *site;
    const struct gct_stack *stack;
};

struct gct_handle_counts {
    uint64_t created;
    uint64_t freed;
    uint64_t live;
    uint64_t max_live;
};

/* An object whose lock some thread had to wait for. */
struct gct_monitor {
    uint64_t address; /* at its first contention */
    const char *type; /* NULL if it is unknown */
    const char *site; /* of its first contention; NULL if it is unknown */
    uint64_t contentions;
    uint64_t wait_ns;
    uint64_t max_wait_ns;
};

struct gct_runtime_events {
    uint64_t throws;
    uint64_t clauses[GCT_CLAUSE_KINDS]; /* how often exception handlers of each kind ran */
    struct gct_handle_counts handles[GCT_HANDLE_KINDS];
    uint64_t finalized;
    GPtrArray *monitors; /* of struct gct_monitor, with the longest total wait first */
    uint64_t contentions;
    uint64_t locks_acquired; /* after a wait */
    uint64_t locks_failed;   /* the thread gave up waiting */

    /* These tables have the highest count first. A type or a site in a key may be NULL. */
    struct gct_counts throws_by_site;          /* what: the type; where: the location */
    struct gct_counts clauses_by_method;       /* where: the method's name; which: the kind */
    struct gct_counts handles_created_by_site; /* where: the site; which: the kind */
    struct gct_counts handles_freed_by_site;   /* where: the site; which: the kind */
    struct gct_counts finalized_by_type;       /* what: the type */
    /* Splits other figures by stack. This multimap leads from a figure to its counts, highest
     * first, whose `where` is the stack. A figure is identified by an address: that of a monitor,
     * of `throws`, or of the `created` or `freed` of a kind of handle. */
    GHashTable *stacks_by_figure;

    /* The rest is private. */
    struct gct_counts by_stack; /* what: the figure; where: the stack */
    struct gct_methods *methods;
    gct_address_map *object_types; /* to indexes in `type_names`; NULL if types are not followed */
    struct gct_numbering type_numbers; /* by the address of the name */
    GPtrArray *type_names;
    gct_address_map *locks; /* to indexes in `monitors`, plus one */
    gct_keyed_array waits;  /* by thread */
};

void gct_runtime_events_init(struct gct_runtime_events *events, struct gct_methods *methods);
void gct_runtime_events_clear(struct gct_runtime_events *events);

/* Unless this is called before the first event, the types of objects stay unknown. */
void gct_runtime_events_follow_types(struct gct_runtime_events *events);

/* These two must be told of every allocation and move, in or out of scope. The name of the type may
 * be NULL, and must outlive `events`. */
void gct_runtime_events_follow_alloc(struct gct_runtime_events *events, uint64_t address,
                                     const char *type);
void gct_runtime_events_follow_move(struct gct_runtime_events *events,
                                    const struct gct_copy_fields *copy);

/* Takes an event in scope, and ignores it if it is of another kind. */
void gct_runtime_events_add(struct gct_runtime_events *events, const struct gct_event *event,
                            struct gct_call_site call_site);

/* Ends the waits that are still going on at `time_ns`, and sorts the results. */
void gct_runtime_events_finish(struct gct_runtime_events *events, uint64_t time_ns);

#endif
