/* The rules reached-survives and staged-pinned.
 *
 * When a collection scans a reference to a condemned object, it takes on an obligation to pin, mark
 * or copy that object before tracing ends. When it finds a conservative pointer into a young object
 * and stages it with `pin_stage`, it takes on an obligation to pin that object. Each obligation
 * that is left when tracing ends is a finding. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_STEPS_REACHED_H
#define GCT_ANALYZE_REPLAY_CHECK_STEPS_REACHED_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_reached_rules;

#endif
