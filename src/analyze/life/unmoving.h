/* Lives in a heap whose objects never move and die unseen, as Boehm's do. No model of the heap is
 * needed: a whole snapshot that lacks an object shows its death. */
#ifndef GCT_ANALYZE_LIFE_UNMOVING_H
#define GCT_ANALYZE_LIFE_UNMOVING_H

#include "analyze/life/story.h"

gct_tenancy gct_find_unmoving_tenants(const struct gct_subject *subject,
                                      const struct gct_terms *terms,
                                      const struct gct_life_query *query);

/* Whether its birth or end may have changed places with another thread's at the same address. */
static inline bool gct_is_contested(const struct gct_tenant *tenant)
{
    return tenant->object.flags & GCT_OBJECT_DOUBTFUL && tenant->leaving != GCT_WAS_MISSED;
}

/* As gct_follow_object. The story is doubtful if the tenant is contested, or stayed and a
 * collection came after its last sighting. */
struct gct_story gct_follow_unmoving(const struct gct_subject *subject,
                                     const struct gct_terms *terms, const struct gct_tenant *tenant,
                                     gct_chronicle *chronicle);

#endif
