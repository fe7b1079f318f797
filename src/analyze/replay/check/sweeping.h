/* The rules about freeing memory: live-not-freed and swept-in-time. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_SWEEPING_H
#define GCT_ANALYZE_REPLAY_CHECK_SWEEPING_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_sweeping_rules;

#endif
