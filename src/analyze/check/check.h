/* The analysis behind `check`: the steps at which a collector broke an invariant. */
#ifndef GCT_ANALYZE_CHECK_CHECK_H
#define GCT_ANALYZE_CHECK_CHECK_H

#include "analyze/check/rules.h"
#include "analyze/table.h"

struct gct_check_options {
    bool skipped[GCT_INVARIANTS];
    bool lists_consequences;
};

/* Replays the trace against the invariants. A row is a first cause, and a second table has the
 * rules that could not be applied. Returns whether there was any finding. */
bool gct_analyze_check(const struct gct_subject *subject, const struct gct_check_options *options,
                       struct gct_result *result);

/* Whether any rule applies to the trace. If none does, gct_analyze_check replays nothing. */
bool gct_can_check(const struct gct_subject *subject);

#endif
