/* Says what a trace is, how it was recorded and what it holds. */
#ifndef GCT_REPORT_INFO_H
#define GCT_REPORT_INFO_H

#include "analyze/profile/unsampled.h"
#include "analyze/search/info.h"
#include "report/table.h"

/* Adds everything that the `info` command shows. The facts about the file come from the reader. */
void gct_report_info(const struct gct_context *context, const gct_info *info,
                     const gct_unsampled *unsampled, struct gct_result *result);

#endif
