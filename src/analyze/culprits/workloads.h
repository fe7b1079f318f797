/* Finds the culprits that only a whole class of pauses can show: what the collector spent its time
 * on, or that it ran so often because of the rate of allocation. */
#ifndef GCT_ANALYZE_CULPRITS_WORKLOADS_H
#define GCT_ANALYZE_CULPRITS_WORKLOADS_H

#include "analyze/culprits/culprit.h"

/* Appends struct gct_culprit. `total_ns` is the time of all the pauses. */
void gct_find_workloads(const struct gct_pause_evidence *evidence, const gct_pause_costs *costs,
                        double total_ns, GArray *culprits);

#endif
