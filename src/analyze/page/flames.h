/* The trees of the flame graphs, as tables that flame.h describes. */
#ifndef GCT_ANALYZE_PAGE_FLAMES_H
#define GCT_ANALYZE_PAGE_FLAMES_H

#include "analyze/profile/samples.h"
#include "analyze/snapshot/graph.h"

/* `allocations` goes from the outermost frame to the allocated type, and `allocations_inverted` the
 * other way. Without stacks there is only the second, with only types. */
void gct_add_allocation_flames(const struct gct_subject *subject, bool has_stacks,
                               struct gct_result *result);

/* `cpu` goes from the outermost frame to the running code, and `cpu_inverted` the other way. */
void gct_add_cpu_flames(const struct gct_samples *samples, struct gct_result *result);

/* `retained` is the dominator tree by root and type. It uses the graph's references up. */
void gct_add_retained_flame(gct_graph *graph, struct gct_result *result);

#endif
