/* Works out which fault lies behind a dangling reference; see faults.h. A diagnosis takes a missing
 * event for a missing step only if the trace promises that kind of event. */
#ifndef GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_DIAGNOSIS_H
#define GCT_ANALYZE_REPLAY_CHECK_DIAGNOSIS_DIAGNOSIS_H

#include "analyze/replay/check/violations.h"

/* Only this many findings are diagnosed, since the first ones matter and each takes time. */
#define GCT_MAX_DIAGNOSES 8

/* Fills in the `diagnosis` of the earliest first causes that are about a dangling reference. This
 * takes a replay up to the last of them, if there is any. */
void gct_diagnose(const struct gct_context *context, const struct gct_guarantees *guarantees,
                  const GPtrArray *findings);

#endif
