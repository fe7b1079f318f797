/* The flame graph of retained bytes in the HTML report. */
#ifndef GCT_REPORT_PAGE_RETAINED_FLAME_H
#define GCT_REPORT_PAGE_RETAINED_FLAME_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* Adds the table `retained`, in the form that flame_graph.h describes. */
void gct_report_retained_flame(const gct_snapshot_results *heap, struct gct_result *result);

#endif
