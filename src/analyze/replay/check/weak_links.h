/* The rule weak-follows: when a collection ends, every weak link is either clear or has the current
 * address of a live object. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_WEAK_LINKS_H
#define GCT_ANALYZE_REPLAY_CHECK_WEAK_LINKS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_weak_links_rules;

#endif
