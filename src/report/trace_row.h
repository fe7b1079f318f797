/* Sums up a trace in one row. A table of pauses or of leaks is empty both if there were none and if
 * the trace cannot tell, and this row says which it is. */
#ifndef GCT_REPORT_TRACE_ROW_H
#define GCT_REPORT_TRACE_ROW_H

#include "analyze/heap/results.h"
#include "analyze/pauses/pauses.h"
#include "analyze/profile/profile.h"
#include "report/table.h"

struct gct_trace_totals {
    const char *path;
    const gct_pauses *pauses;
    const gct_profile *profile;            /* with the CPU samples and the allocations by site */
    const gct_snapshot_results *snapshots; /* with the leaks */
};

void gct_report_trace_row(const struct gct_context *context, const struct gct_trace_totals *totals,
                          struct gct_result *result);

#endif
