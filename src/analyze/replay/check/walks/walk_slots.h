/* The part of `reachable-alive` that finds a stale address at which another object now begins. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WALKS_WALK_SLOTS_H
#define GCT_ANALYZE_REPLAY_CHECK_WALKS_WALK_SLOTS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_walk_slots_rules;

#endif
