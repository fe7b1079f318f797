/* Turns the paths that keep objects alive into facts, tables and notices. */
#ifndef GCT_REPORT_WHY_H
#define GCT_REPORT_WHY_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* Adds everything that the `why` command shows. `results->retention` must not be NULL. */
void gct_report_why(const gct_snapshot_results *results, struct gct_result *result);

/* The form for the HTML report, whose query selects every named type. The most bytes come first. */
void gct_report_all_paths(const gct_snapshot_results *results, struct gct_result *result);

#endif
