/* Finds the culprits that the trace names for single pauses: the code that asked for a collection
 * or allocated a large object, and the thread that was slow to stop. */
#ifndef GCT_ANALYZE_CULPRITS_TRIGGERS_H
#define GCT_ANALYZE_CULPRITS_TRIGGERS_H

#include "analyze/culprits/culprit.h"

/* Appends struct gct_culprit. `total_ns` is the time of all the pauses. */
void gct_find_triggers(const gct_names *names, const gct_pause_costs *costs, double total_ns,
                       GArray *culprits);

#endif
