/* Exceptions, handles, finalizers and contended locks. */
#ifndef GCT_ANALYZE_PROFILE_INCIDENTS_H
#define GCT_ANALYZE_PROFILE_INCIDENTS_H

#include "analyze/profile/counts.h"
#include "analyze/profile/object_types.h"
#include "analyze/profile/stacks.h"

#define GCT_HANDLE_KINDS 4
#define GCT_CLAUSE_KINDS 5

/* Where the program was at an event. Each may be NULL. */
struct gct_whereabouts {
    const char *site;
    const struct gct_stack *stack;
};

struct gct_handle_tally {
    uint64_t created;
    uint64_t freed;
    uint64_t live;
    uint64_t most_live;
};

struct gct_monitor {
    uint64_t address; /* at its first contention */
    const char *type; /* like the site, NULL if it is unknown */
    const char *site; /* of its first contention */
    uint64_t contentions;
    uint64_t wait_ns;
    uint64_t max_wait_ns;
};

struct gct_incidents {
    uint64_t throws;
    uint64_t clauses[GCT_CLAUSE_KINDS];
    struct gct_handle_tally handles[GCT_HANDLE_KINDS];
    uint64_t finalized;
    GPtrArray *monitors;
    uint64_t contentions;
    uint64_t acquired;
    uint64_t failed;

    struct gct_counts throws_by_site;    /* the type and the site */
    struct gct_counts clauses_by_method; /* the method's name in `where`, and the kind */
    struct gct_counts created_by_site;   /* handles: the site in `where`, and the kind */
    struct gct_counts freed_by_site;
    struct gct_counts finalized_by_type;
    /* In `where` a stack. In `what` a monitor, or the figure above that the stack adds to. */
    struct gct_counts by_stack;

    struct gct_methods *methods;
    gct_object_types *types; /* of all objects; NULL unless they are followed */
    GHashTable *locks;
    GHashTable *waits; /* by thread */
};

void gct_incidents_init(struct gct_incidents *incidents, struct gct_methods *methods,
                        bool follows_types);
void gct_incidents_clear(struct gct_incidents *incidents);

/* Every birth and move, in scope or not. The type must outlive the incidents. */
void gct_incidents_note_birth(struct gct_incidents *incidents, uint64_t address, const char *type);
void gct_incidents_note_move(struct gct_incidents *incidents, const struct gct_copy_fields *copy);

/* Takes any event, and ignores what is not its business. */
void gct_incidents_add(struct gct_incidents *incidents, const struct gct_event *event,
                       struct gct_whereabouts whereabouts);

/* Charges the waits that have not ended, and puts everything in order of weight. */
void gct_incidents_end(struct gct_incidents *incidents, uint64_t time_ns);

const char *gct_handle_kind_name(uint64_t kind);
const char *gct_clause_kind_name(uint64_t kind);

#endif
