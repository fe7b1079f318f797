/* The rule gray-scanned: the collector's work list loses no object. Each object that is put on the
 * list must be taken off before tracing ends, and a thread must scan the object that it took before
 * it takes another. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_STEPS_WORK_LIST_H
#define GCT_ANALYZE_REPLAY_CHECK_STEPS_WORK_LIST_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_work_list_rules;

#endif
