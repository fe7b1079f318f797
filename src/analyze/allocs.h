#ifndef GCT_ANALYZE_ALLOCS_H
#define GCT_ANALYZE_ALLOCS_H

#include "analyze/profile/alloc_tally.h"

/* Objects and bytes allocated, with a row for each type, or for each type at each site or on each
 * thread. Counted where every allocation was recorded, and estimated from samples elsewhere. */
void gct_analyze_allocs(const struct gct_subject *subject, enum gct_allocs_by by,
                        struct gct_result *result);

#endif
