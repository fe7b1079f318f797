/* The report of `check`, and the names of its rules. */
#ifndef GCT_REPORT_CHECK_H
#define GCT_REPORT_CHECK_H

#include "analyze/replay/check/check.h"
#include "report/check_rule_names.h"
#include "report/table.h"

/* Adds a row for each finding, and a second table of the rules that were not applied. */
void gct_report_check(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result);

#endif
