/* The rules about freeing memory: live-not-freed and swept-in-time.
 *
 * A lazy sweeper may never get to some garbage, and a design does not say how its collector sweeps.
 * So under a design, swept-in-time holds only for a collector that frees each dead object by
 * itself, in the collection that found it dead or before the program allocates again. The first
 * sign of anything else withdraws the rule's findings. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_STEPS_SWEEPING_H
#define GCT_ANALYZE_REPLAY_CHECK_STEPS_SWEEPING_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_sweeping_rules;

#endif
