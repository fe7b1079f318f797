/* Explains why a trace shows nothing of some kind. That it was not recorded is only one of the
 * reasons. It may also lie outside the scope, or in a part of the trace that is lost, or the
 * program may never have done it. */
#ifndef GCT_REPORT_ABSENCE_H
#define GCT_REPORT_ABSENCE_H

#include "report/advice.h"
#include "report/notice.h"

/* Returns words that can follow "the trace", such as "is cut short", if the trace may lack events
 * of the set of `families` that the process logged. Otherwise it returns NULL. */
const char *gct_describe_gap(const struct gct_context *context, unsigned families);

/* Returns the reason and what to do about it, worded as a notice. The caller frees it. Returns NULL
 * if there is no more to say than that it was not recorded, and what gct_advice says. */
char *gct_explain_absence(const struct gct_context *context, enum gct_need need);

/* Adds that reason, or else the notice `unrecorded`, whose only value is the advice. */
void gct_add_absence_notice(const struct gct_context *context, enum gct_need need,
                            enum gct_notice_code unrecorded, struct gct_result *result);

#endif
