/* Turns the result of the `pauses` analysis into facts, tables and notices. */
#ifndef GCT_REPORT_PAUSES_H
#define GCT_REPORT_PAUSES_H

#include "analyze/pauses/pauses.h"
#include "report/table.h"

/* Adds everything that the `pauses` command shows. */
void gct_report_pauses(const struct gct_context *context, const gct_pauses *pauses,
                       struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `pauses`. */

/* Adds a table without rows, to be filled by gct_add_pause_row. */
struct gct_table *gct_add_pause_table(const gct_pauses *pauses, struct gct_column name,
                                      struct gct_result *result);
void gct_add_pause_row(struct gct_table *table, const struct gct_pause *pause);

/* Adds a table with the count and the percentiles of each generation's pauses. */
struct gct_table *gct_add_generation_table(const gct_pauses *pauses, struct gct_column name,
                                           struct gct_result *result);

/* `points` holds struct gct_utilisation. */
void gct_add_utilisation_table(const GArray *points, struct gct_column name,
                               struct gct_result *result);

void gct_add_pause_notices(const struct gct_context *context, const gct_pauses *pauses,
                           struct gct_result *result);

/* Returns words such as "minor + concurrent start" for a pause's work. The caller frees them. */
char *gct_describe_pause_work(const struct gct_pause *pause);

/* Returns an empty cell for GCT_UNKNOWN_DURATION. */
static inline struct gct_cell gct_stop_time_cell(uint64_t stop_ns)
{
    return stop_ns == GCT_UNKNOWN_DURATION ? GCT_NO_CELL : GCT_CELL(DURATION, u, stop_ns);
}

#endif
