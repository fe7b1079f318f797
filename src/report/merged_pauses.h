/* Builds what `pauses` shows for many traces. */
#ifndef GCT_REPORT_MERGED_PAUSES_H
#define GCT_REPORT_MERGED_PAUSES_H

#include "analyze/merged/pauses.h"
#include "report/table.h"

struct gct_merged_pause_options {
    bool by_process; /* a row stands for a process, and not for a pause */
    bool is_for_text;
};

/* `merged` must be finished, and must outlive the result. */
void gct_report_merged_pauses(gct_merged_pauses *merged, const GPtrArray *processes,
                              struct gct_merged_pause_options options, struct gct_result *result);

#endif
