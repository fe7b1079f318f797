/* The rule root-holds: the target of a registered root stays alive, and does not move unless the
 * root is scanned. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_ROOTS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_ROOTS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_roots_rules;

#endif
