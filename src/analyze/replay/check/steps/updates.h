/* The part of the rule no-dangling that finds a dangling reference as soon as it arises. If the
 * trace promises every `ptr_update`, then a scanned slot whose object has moved must be updated
 * before the collection ends. Without that promise, the reference is found only when it is next
 * used. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_STEPS_UPDATES_H
#define GCT_ANALYZE_REPLAY_CHECK_STEPS_UPDATES_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_updates_rules;

#endif
