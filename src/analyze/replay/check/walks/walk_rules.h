/* The rule `reachable-alive` for the independent walk: whatever the walk reaches is a live object,
 * at its present address. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WALKS_WALK_RULES_H
#define GCT_ANALYZE_REPLAY_CHECK_WALKS_WALK_RULES_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_walk_rules;

/* Judges a step for a `walk_reference`. Returns false, and adds a finding, if its value is not a
 * live object. `logged_at` is the entry of the reference, if that is not the current step's. */
bool gct_judge_reachable(struct gct_findings *findings, const struct gct_step *step,
                         uint64_t logged_at);

#endif
