/* The trees of the flame graphs, as tables that flame.h describes. */
#ifndef GCT_ANALYZE_PAGE_FLAMES_H
#define GCT_ANALYZE_PAGE_FLAMES_H

#include "analyze/profile/profile.h"
#include "analyze/snapshot/graph.h"

/* `allocations` goes from the outermost frame to the allocated type, and `cpu` to the running code.
 * `allocations_inverted` and `cpu_inverted` go the other way. The report is the profile's. */
void gct_add_profile_flames(const struct gct_profile *profile, const struct gct_result *report,
                            struct gct_result *result);

/* `retained` is the dominator tree by root and type. It uses the graph's references up. */
void gct_add_retained_flame(gct_graph *graph, struct gct_result *result);

#endif
