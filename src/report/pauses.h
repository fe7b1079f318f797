/* Turns the result of the `pauses` analysis into facts, tables and notices. */
#ifndef GCT_REPORT_PAUSES_H
#define GCT_REPORT_PAUSES_H

#include "report/pause_rows.h"

/* Adds everything that the `pauses` command shows. */
void gct_report_pauses(const struct gct_context *context, const gct_pauses *pauses,
                       struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `pauses`. */

/* Adds a table with the count and the percentiles of each generation's pauses. */
struct gct_table *gct_add_generation_table(const gct_pauses *pauses, struct gct_column name,
                                           struct gct_result *result);

/* `points` holds struct gct_utilisation. */
void gct_add_utilisation_table(const GArray *points, struct gct_column name,
                               struct gct_result *result);

void gct_add_pause_notices(const struct gct_context *context, const gct_pauses *pauses,
                           struct gct_result *result);

#endif
