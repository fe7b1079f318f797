/* A route is a path as a result shows it: a root and a list of steps, in which long stretches are
 * replaced by gaps. It refers only to names, so it can outlive the graph. */
#ifndef GCT_ANALYZE_HEAP_ROUTE_H
#define GCT_ANALYZE_HEAP_ROUTE_H

#include "analyze/heap/metadata.h"

struct gct_route_step {
    const char *field; /* of the previous object; NULL if unnamed, or gct_ambiguous_field */
    const char *type;  /* NULL for a gap, which stands for objects that are left out */
    /* These two members are set only on the route to a single object. */
    uint64_t address;
    uint32_t count; /* how many objects the step stands for */
};

struct gct_route {
    const char *root; /* the root's name; NULL if no root reaches the objects */
    const char *root_kind;
    GArray *steps; /* of struct gct_route_step, from the root onwards */
};

static inline struct gct_route gct_route_new(const char *root, const char *root_kind)
{
    return (struct gct_route){root, root_kind,
                              g_array_new(FALSE, FALSE, sizeof(struct gct_route_step))};
}

static inline void gct_route_clear(struct gct_route *route)
{
    g_clear_pointer(&route->steps, g_array_unref);
}

static inline void gct_route_add(struct gct_route *route, const char *field, const char *type)
{
    g_array_append_vals(route->steps, &(struct gct_route_step){.field = field, .type = type}, 1);
}

/* Whether the types of `ending` are the last types of `route`. */
static inline bool gct_route_ends_with(const struct gct_route *route,
                                       const struct gct_route *ending)
{
    if (ending->steps->len > route->steps->len)
        return false;
    guint skipped = route->steps->len - ending->steps->len;
    for (guint i = 0; i < ending->steps->len; i++)
        if (g_array_index(route->steps, struct gct_route_step, skipped + i).type !=
            g_array_index(ending->steps, struct gct_route_step, i).type)
            return false;
    return true;
}

#endif
