/* The rule weak-follows: every weak link is either clear or has the current address of an object
 * that is still there. A link inside an object moves and dies with that object. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_WEAK_LINKS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_WEAK_LINKS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_weak_links_rules;

#endif
