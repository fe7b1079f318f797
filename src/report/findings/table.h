/* The findings of the text and JSON `report`. They are those that call for a change to the program,
 * since the summary's other tables already have the figures. */
#ifndef GCT_REPORT_FINDINGS_TABLE_H
#define GCT_REPORT_FINDINGS_TABLE_H

#include "report/findings/commands.h"
#include "report/summary/summary.h"

/* Adds the table `findings` after the first table of the summary's result. */
void gct_report_findings(const struct gct_invocation *invocation, const gct_summary *summary,
                         struct gct_result *result);

#endif
