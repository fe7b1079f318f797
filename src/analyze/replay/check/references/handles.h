/* The rule handle-holds: the target of a strong or a pinning handle stays alive, and that of a
 * pinning handle does not move. Each of the two kinds has a group of its own. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_HANDLES_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_HANDLES_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_strong_handles_rules;
extern const struct gct_rule_group gct_pinning_handles_rules;

#endif
