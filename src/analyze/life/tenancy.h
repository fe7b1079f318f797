/* The list of the objects that have been at an address, which the manual calls its other objects.
 *
 * An address may be reused millions of times. A folded list therefore keeps one entry for all the
 * tenants that look alike and lie on the same side of the one asked about. */
#ifndef GCT_ANALYZE_LIFE_TENANCY_H
#define GCT_ANALYZE_LIFE_TENANCY_H

#include "analyze/life/life.h"
#include "analyze/model/object_map.h"

enum gct_leaving {
    GCT_STAYED, /* as far as the trace shows */
    GCT_MOVED_AWAY,
    GCT_WAS_FREED,
    GCT_WAS_UNLOADED,
    GCT_WAS_REPLACED, /* by another object, with no word of its own end */
    GCT_WAS_MISSED,   /* by a whole snapshot; see unmoving.h */
    GCT_LOST_SIGHT
};

struct gct_tenant {
    struct gct_object object; /* as it arrived */
    bool has_moved_in;
    uint64_t came_from;
    uint64_t there_from; /* before `object.since`, if it must have been there unseen */
    enum gct_leaving leaving;
    uint64_t left_at; /* of the last repeat, if there is one */
    uint64_t moved_to;
    uint64_t repeats;    /* how many later tenants are folded into this one */
    uint64_t last_since; /* when the last of those arrived, or else this one */
};

typedef struct {
    GArray *tenants; /* of struct gct_tenant, in order of arrival */
    GArray *gaps;    /* of uint64_t: the entries before which events are missing */
    const gct_names *names;
    const struct gct_life_query *query;
    GHashTable *groups; /* the index of the tenant that those like it fold into */
    guint settled;      /* how many tenants at the front have had their chance to fold */
} gct_tenancy;

/* The query must outlive the list. */
gct_tenancy gct_tenancy_new(const gct_names *names, const struct gct_life_query *query);
void gct_tenancy_clear(gct_tenancy *tenancy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_tenancy, gct_tenancy_clear)

/* The caller may still change the last two tenants, and take the last one back. */
void gct_tenancy_add(gct_tenancy *tenancy, struct gct_tenant tenant);

/* Folds those last two as well. */
void gct_tenancy_end(gct_tenancy *tenancy);

static inline struct gct_tenant *gct_tenant_at(const gct_tenancy *tenancy, guint index)
{
    return &g_array_index(tenancy->tenants, struct gct_tenant, index);
}

/* NULL if there is none. */
static inline struct gct_tenant *gct_last_tenant(const gct_tenancy *tenancy)
{
    return tenancy->tenants->len > 0 ? gct_tenant_at(tenancy, tenancy->tenants->len - 1) : NULL;
}

/* The one that the query means, or NULL. */
const struct gct_tenant *gct_chosen_tenant(const gct_tenancy *tenancy);

#endif
