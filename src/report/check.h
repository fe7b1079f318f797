/* The report of `check`, and the names of its rules. */
#ifndef GCT_REPORT_CHECK_H
#define GCT_REPORT_CHECK_H

#include "analyze/replay/check/check.h"
#include "report/table.h"

/* Names such as "no-overlap", as --skip takes them and the results show them. NULL ends the list.
 */
extern const char *const gct_check_rule_names[GCT_CHECK_RULES + 1];

static inline const char *gct_check_rule_name(enum gct_check_rule rule)
{
    return gct_check_rule_names[rule];
}

/* Adds a row for each finding, and a second table of the rules that were not applied. */
void gct_report_check(const struct gct_context *context, const gct_check *check,
                      struct gct_result *result);

#endif
