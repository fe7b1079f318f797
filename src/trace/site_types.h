/* The types of a collector that knows none, which are named after the sites that allocate them, and
 * the roles that a trace states for types. Both refer to names that may come later in the trace, so
 * they are resolved after the other names. Analyses reach them through names.h. */
#ifndef GCT_TRACE_SITE_TYPES_H
#define GCT_TRACE_SITE_TYPES_H

#include "trace/call_stacks.h"

struct gct_type_site {
    const struct gct_location *location;
    const char *site; /* the location's name */
    bool is_batched;  /* the call takes a whole free list at a time, and not a single object */
};

/* What the sites and the roles come to. It can be worked out again from their definitions. */
struct gct_resolved_types {
    struct gct_definitions names; /* of struct gct_defined_text, for types without another name */
    gct_keyed_array vtable_sites; /* of struct gct_type_site */
    GHashTable *type_sites;       /* of struct gct_type_site, by the type's text */
    GHashTable *type_roles;       /* by the type's text */
    /* How many definitions have been visited, and the indexes of those that lacked a name. */
    guint site_count;
    guint role_count;
    GArray *unnamed_sites;
    GArray *unnamed_roles;
};

struct gct_site_types {
    GStringChunk *texts;
    const struct gct_definitions *named_types; /* of struct gct_defined_text */
    const struct gct_call_stacks *stacks;
    struct gct_definitions sites;
    struct gct_definitions roles;
    struct gct_resolved_types resolved;
    bool is_stale; /* a new event has changed something that is resolved */
};

/* The arguments must outlive the result. */
struct gct_site_types gct_site_types_new(GStringChunk *texts,
                                         const struct gct_definitions *named_types,
                                         const struct gct_call_stacks *stacks);
void gct_site_types_clear(struct gct_site_types *types);

/* Takes a `native_site`, `site_type`, `type_role` or `type_name` event. */
void gct_site_types_add(struct gct_site_types *types, const struct gct_event *event);
void gct_site_types_remove_looked_up(struct gct_site_types *types);

/* Call this between changes and look-ups, once the stacks are settled. Returns whether an earlier
 * answer may have changed. */
bool gct_site_types_settle(struct gct_site_types *types, bool are_stacks_revised);

/* Returns the name that the trace gives a type, or else the one that comes from its site. */
struct gct_name gct_site_types_find(const struct gct_site_types *types, uint64_t vtable,
                                    uint64_t entry);

#endif
