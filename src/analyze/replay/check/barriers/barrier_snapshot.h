/* The rule barrier-honoured, for a snapshot at the beginning. Whatever was reachable when marking
 * began survives the collection. An object that the program overwrites or stores during marking was
 * reachable then, unless it is newer, so it has to be marked by the end of tracing. This holds
 * whatever becomes of the slot. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_BARRIERS_BARRIER_SNAPSHOT_H
#define GCT_ANALYZE_REPLAY_CHECK_BARRIERS_BARRIER_SNAPSHOT_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_snapshot_barrier_rules;

#endif
