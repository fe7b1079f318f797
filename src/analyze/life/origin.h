/* Follows an object back through its moves, to where the trace first shows it. */
#ifndef GCT_ANALYZE_LIFE_ORIGIN_H
#define GCT_ANALYZE_LIFE_ORIGIN_H

#include "analyze/life/tenants.h"

struct gct_origin {
    uint64_t entry;
    struct gct_extent extent;
};

/* `has_gaps` says whether events are missing anywhere in the scope. */
struct gct_origin gct_find_origin(const struct gct_subject *subject, const struct gct_terms *terms,
                                  const struct gct_tenant *tenant, bool has_gaps);

#endif
