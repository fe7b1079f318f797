/* Tells the user what a trace lacks. Every command ends its result with these facts and notices. */
#ifndef GCT_REPORT_COMPLETENESS_H
#define GCT_REPORT_COMPLETENESS_H

#include "report/table.h"
#include "trace/completeness.h"

/* Adds the facts `lost`, `closed` and `damaged`. */
void gct_add_completeness_facts(const struct gct_completeness *completeness,
                                struct gct_result *result);

/* Adds a notice for each thing that the trace lacks. They cover every reason for which
 * gct_is_complete can be false. */
void gct_add_completeness_notices(const struct gct_context *context,
                                  const struct gct_completeness *completeness,
                                  struct gct_result *result);

#endif
