/* The rule slot-current: a slot of a live object does not keep a value that has died or has been
 * freed, or the old address of one that has moved. It needs the promise `overwrite`. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_SLOTS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_SLOTS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_slots_rules;

#endif
