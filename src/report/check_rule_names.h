/* The names by which the user knows the rules of `check`. */
#ifndef GCT_REPORT_CHECK_RULE_NAMES_H
#define GCT_REPORT_CHECK_RULE_NAMES_H

#include "analyze/replay/check/rules.h"

/* Names such as "no-overlap", for --skip and for the results. NULL ends the list. */
extern const char *const gct_check_rule_names[GCT_CHECK_RULES + 1];

static inline const char *gct_check_rule_name(enum gct_check_rule rule)
{
    return gct_check_rule_names[rule];
}

#endif
