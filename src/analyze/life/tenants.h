/* Finds the objects that have been at an address, by a replay. */
#ifndef GCT_ANALYZE_LIFE_TENANTS_H
#define GCT_ANALYZE_LIFE_TENANTS_H

#include "analyze/life/tenancy.h"
#include "analyze/model/replay.h"

/* How the step ends the stay of an object that it removes. */
enum gct_leaving gct_leaving_by(const struct gct_heap *heap, const struct gct_step *step);

/* Adds the replay's notices to `result`, unless that is NULL. */
gct_tenancy gct_find_tenants(const struct gct_subject *subject, const struct gct_terms *terms,
                             const struct gct_life_query *query, struct gct_result *result);

#endif
