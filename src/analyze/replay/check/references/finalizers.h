/* The rule finalized-first: an object is still at its address when it is queued for its finalizer
 * and when that finalizer runs. It may be dead by then, as when a sweep runs the finalizer. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_FINALIZERS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_FINALIZERS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_finalizers_rules;

#endif
