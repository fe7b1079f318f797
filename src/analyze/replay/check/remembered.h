/* The rule remembered-scanned: a minor collection scans every slot of an old object into which a
 * young value has been stored. This file keeps its own remembered set, from the stores in the
 * trace, and crosses a slot off when the collector scans it. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REMEMBERED_H
#define GCT_ANALYZE_REPLAY_CHECK_REMEMBERED_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_remembered_rules;

#endif
