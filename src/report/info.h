/* Says what a trace is, how it was recorded and what it holds. */
#ifndef GCT_REPORT_INFO_H
#define GCT_REPORT_INFO_H

#include "analyze/merged/info.h"
#include "report/recording_facts.h"

/* Adds everything that the `info` command shows. The facts about the file come from the reader. */
void gct_report_info(const struct gct_context *context, const gct_info *info,
                     const gct_unsampled *unsampled, struct gct_result *result);

/* The same for many traces. With `by_process`, a row stands for a process and not for a kind. */
void gct_report_merged_info(const gct_merged_info *merged, const gct_recording_facts *facts,
                            const GPtrArray *processes, bool by_process, struct gct_result *result);

#endif
