/* Turns the `leaks` analysis into a result. */
#ifndef GCT_REPORT_LEAKS_H
#define GCT_REPORT_LEAKS_H

#include "analyze/heap/results.h"
#include "report/table.h"

/* The results must have been collected with the option `leaks`. */
void gct_report_leaks(const gct_snapshot_results *results, struct gct_result *result);

/* Says why the verdict is unknown, and what to record. It returns NULL for any other verdict. The
 * caller frees the text. */
char *gct_explain_verdict(const gct_snapshot_results *results);

/* Returns the size below which samples alone may have missed a leak. */
struct gct_cell gct_smallest_sampled_leak(const gct_leaks *leaks);

/* Whether a notice about the process gives the reason for the verdict, and in more detail. */
bool gct_doubt_has_own_notice(const gct_leaks *leaks);

#endif
