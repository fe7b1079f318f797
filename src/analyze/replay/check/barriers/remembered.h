/* The rule remembered-scanned: a minor collection scans every slot of an old object that holds a
 * young value. This file keeps its own remembered set, and crosses a slot off when the collector
 * scans it or its holder.
 *
 * A slot enters the set when the program stores a young value in it, or when a collection scans it
 * and finds one. Holders and values may move and grow old afterwards, so their ages count only at
 * the next minor collection. That collection is at fault if it skips the slot and the value dies or
 * moves. A value that survives where it is may have been kept alive by other means, such as a
 * barrier that marks it, and the slot then waits for a later collection. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_BARRIERS_REMEMBERED_H
#define GCT_ANALYZE_REPLAY_CHECK_BARRIERS_REMEMBERED_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_remembered_rules;

#endif
