/* The figures that sum up some pauses. They are the summary of `pauses`, and under the same keys
 * the row of a process. */
#ifndef GCT_REPORT_PAUSE_SUMMARY_H
#define GCT_REPORT_PAUSE_SUMMARY_H

#include "analyze/pauses/totals.h"
#include "report/table.h"

struct gct_pause_summary {
    const struct gct_pause_totals *totals;
    const struct gct_pause_statistics *all;
    const struct gct_pause_statistics *program;
};

static inline bool gct_has_recorder_time(const struct gct_pause_totals *totals)
{
    return totals->recorder_ns > 0 || totals->recorder_pauses > 0;
}

void gct_add_pause_summary(struct gct_pause_summary summary, struct gct_result *result);

/* Adds the table `rows`, still empty. `whole` sums up all the processes that will have a row. */
struct gct_table *gct_add_pause_figure_table(struct gct_pause_summary whole,
                                             struct gct_result *result);
void gct_add_pause_figure_row(struct gct_table *table, struct gct_pause_summary summary,
                              const char *command);

#endif
