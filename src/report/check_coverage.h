/* What the result of `check` rests on: how much each rule has judged, why the others were not
 * applied, and what is wrong with the collector's declarations. */
#ifndef GCT_REPORT_CHECK_COVERAGE_H
#define GCT_REPORT_CHECK_COVERAGE_H

#include "analyze/replay/check/check.h"
#include "report/table.h"

/* Adds the tables `coverage` and `not_applied`. */
void gct_add_coverage(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result);

void gct_add_coverage_notices(const gct_check *check, struct gct_result *result);
void gct_add_declaration_notices(const gct_check *check, struct gct_result *result);

#endif
