/* Turns the result of the `leaks` analysis into facts, tables and notices. */
#ifndef GCT_REPORT_LEAKS_H
#define GCT_REPORT_LEAKS_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* Adds everything that the `leaks` command shows. `results->leaks` must not be NULL. If fewer than
 * two snapshots were compared, this adds no tables and only reports flaws. */
void gct_report_leaks(const gct_snapshot_results *results, struct gct_result *result);

#endif
