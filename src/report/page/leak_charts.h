/* The data for the two charts of each leak in the HTML report: its growth and its ages. */
#ifndef GCT_REPORT_PAGE_LEAK_CHARTS_H
#define GCT_REPORT_PAGE_LEAK_CHARTS_H

#include "analyze/heap/leaks.h"
#include "report/table.h"

/* Adds the table `leaks` if there is any leak or possible leak, with a row for each. `sizes` goes
 * with `times_ns`. `ages` is as in the `leaks` command, and is empty if the ages are unknown.
 * `periods_ns` has the times at which its periods begin, and then the end of the last. */
void gct_report_leak_charts(const gct_leaks *leaks, struct gct_result *result);

#endif
