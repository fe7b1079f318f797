/* The report of `life`. */
#ifndef GCT_REPORT_LIFE_H
#define GCT_REPORT_LIFE_H

#include "analyze/replay/life/life.h"
#include "report/table.h"

/* The rows are the object's history. The other tables are its referrers, the stack that allocated
 * it, and the other objects that have been at the address. */
void gct_report_life(const struct gct_context *context, const gct_life *life,
                     struct gct_result *result);

#endif
