/* The report of `check`. */
#ifndef GCT_REPORT_CHECK_H
#define GCT_REPORT_CHECK_H

#include "analyze/replay/check/check.h"
#include "report/check_rule_names.h"
#include "report/table.h"

/* Adds a row for each finding, and the coverage of each rule. */
void gct_report_check(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result);

#endif
