/* Turns the result of the `diff` analysis into facts, tables and notices. */
#ifndef GCT_REPORT_DIFF_H
#define GCT_REPORT_DIFF_H

#include "analyze/heap/diff.h"
#include "report/table.h"

/* Adds everything that the `diff` command shows, including what each trace lacks. `names` are the
 * names of the sides' traces. */
void gct_report_diff(const gct_diff *diff, const char *const names[2], struct gct_result *result);

#endif
