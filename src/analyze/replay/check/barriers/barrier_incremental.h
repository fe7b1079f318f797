/* The rule barrier-honoured, for a barrier that keeps marking up to date with the program's stores
 * (incremental update). If the program stores a white value into an object that marking has already
 * reached, then by the end of tracing the value is marked or the object has been scanned again.
 *
 * A store into a white object needs no barrier, because the object is scanned later if it lives.
 * Neither does a store into a root, because the roots are scanned again at the end. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_BARRIERS_BARRIER_INCREMENTAL_H
#define GCT_ANALYZE_REPLAY_CHECK_BARRIERS_BARRIER_INCREMENTAL_H

#include "analyze/replay/check/rule_group.h"

extern const struct gct_rule_group gct_incremental_barrier_rules;

#endif
