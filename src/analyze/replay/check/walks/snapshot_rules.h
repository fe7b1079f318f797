/* The rule `reachable-alive` for a heap snapshot, which serves as a walk. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WALKS_SNAPSHOT_RULES_H
#define GCT_ANALYZE_REPLAY_CHECK_WALKS_SNAPSHOT_RULES_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_snapshot_rules;

#endif
