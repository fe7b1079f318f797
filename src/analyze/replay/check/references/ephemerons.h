/* The rule ephemeron-holds: the value of a pair that a collection has visited survives that
 * collection if the key and the table do. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_REFERENCES_EPHEMERONS_H
#define GCT_ANALYZE_REPLAY_CHECK_REFERENCES_EPHEMERONS_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_ephemerons_rules;

#endif
