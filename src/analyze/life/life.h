/* The analysis behind `life`: what happened to the object at an address. */
#ifndef GCT_ANALYZE_LIFE_LIFE_H
#define GCT_ANALYZE_LIFE_LIFE_H

#include "analyze/scan.h"
#include "analyze/table.h"

struct gct_life_query {
    uint64_t address;
    uint64_t entry; /* UINT64_MAX for the last object there */
    bool folds;
};

/* The story of the object that was at an address at an entry or, failing that, last before it. The
 * other tables are the stack that made it, and every tenant of the address. Returns whether there
 * was such an object. */
bool gct_analyze_life(const struct gct_subject *subject, const struct gct_life_query *query,
                      struct gct_result *result);

#endif
