/* Puts a finding of `check` into words. */
#ifndef GCT_REPORT_CHECK_EXPLANATION_H
#define GCT_REPORT_CHECK_EXPLANATION_H

#include "analyze/replay/check/check.h"

/* Returns a sentence without a capital or a full stop, which the caller frees. In the sentence,
 * "it" is the object at the finding's address. */
char *gct_explain_finding(const gct_check *check, const struct gct_finding *finding);

#endif
