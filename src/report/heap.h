/* Turns the contents of a snapshot into facts, tables and notices. */
#ifndef GCT_REPORT_HEAP_H
#define GCT_REPORT_HEAP_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* Adds everything that the `heap` command shows. `results->contents` must not be NULL. */
void gct_report_heap(const gct_snapshot_results *results, struct gct_result *result);

/* Adds the facts and notices for `results->weights`, or says why there are no weights. */
void gct_report_heap_weights(const gct_snapshot_results *results, struct gct_result *result);

#endif
