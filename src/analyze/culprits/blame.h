/* Names the objects that have the largest shares in a culprit. */
#ifndef GCT_ANALYZE_CULPRITS_BLAME_H
#define GCT_ANALYZE_CULPRITS_BLAME_H

#include "analyze/culprits/culprit.h"

/* Divides the culprit's share among the survivors of its class of pauses, by the effort that they
 * take. A group that rests on too few samples is not named. */
void gct_blame_survivors(const gct_survivors *survivors, const gct_pause_costs *costs,
                         struct gct_culprit *culprit);

/* Names the sites that allocated most. If the pauses of the culprit's class have sites, only those
 * count, since the others may allocate in a space whose filling does not cause such pauses. */
void gct_blame_allocators(const struct gct_allocations *sites, const gct_pause_costs *costs,
                          struct gct_culprit *culprit);

#endif
