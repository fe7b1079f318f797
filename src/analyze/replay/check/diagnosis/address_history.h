/* Looks up what happened at a finding's address before the finding, or to its object afterwards. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_ADDRESS_HISTORY_H
#define GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_ADDRESS_HISTORY_H

#include "analyze/replay/check/violations.h"

/* Fills in the `history` of each first cause that wants one. This takes a pass, if any does. */
void gct_look_up_histories(const struct gct_context *context,
                           const struct gct_guarantees *guarantees, const GPtrArray *findings);

#endif
