/* Puts the diagnosis of a finding into words. */
#ifndef GCT_REPORT_CHECK_DIAGNOSIS_H
#define GCT_REPORT_CHECK_DIAGNOSIS_H

#include "analyze/replay/check/check.h"

/* Returns the keyword for the finding's fault, or NULL if it has no diagnosis. */
const char *gct_diagnosis_keyword(const struct gct_finding *finding);

/* Returns a sentence like that of gct_explain_finding, or NULL if the finding has no diagnosis. */
char *gct_explain_diagnosis(const struct gct_context *context, const gct_check *check,
                            const struct gct_finding *finding);

#endif
