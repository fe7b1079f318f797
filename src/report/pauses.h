/* Turns the result of the `pauses` analysis into facts, tables and notices. */
#ifndef GCT_REPORT_PAUSES_H
#define GCT_REPORT_PAUSES_H

#include "analyze/survivors/result.h"
#include "report/pause_rows.h"
#include "report/pause_summary.h"

struct gct_pause_report_options {
    /* If there are more pauses, only this many get a row, with the longest first. */
    size_t most_rows;
    const gct_survivors *survivors; /* by site, or NULL */
    bool is_narrow; /* the rows are for the text output, which has no room for all their columns */
    bool defers_rows; /* see gct_table_defer_rows; `pauses` must then outlive the result */
};

/* Adds everything that the `pauses` command shows. */
void gct_report_pauses(const struct gct_context *context, const gct_pauses *pauses,
                       struct gct_pause_report_options options, struct gct_result *result);

/* The rest of this file gives other reports the parts that they share with `pauses`. */

/* Adds the table `rows`, without any rows. */
struct gct_table *gct_add_listed_pause_table(const struct gct_pause_totals *totals, bool is_narrow,
                                             struct gct_result *result);

/* Adds the histograms, and the tables of the generations and of the utilisation. */
void gct_add_pause_distributions(struct gct_pause_summary summary, bool is_of_many,
                                 struct gct_result *result);

/* Adds the tables `generations` and `program_generations`, with the count and the percentiles of
 * each generation's pauses. Only the second has the label, and it is returned. */
struct gct_table *gct_add_generation_tables(const gct_pauses *pauses, const char *label,
                                            struct gct_result *result);

/* `points` holds struct gct_utilisation. */
void gct_add_utilisation_table(const GArray *points, struct gct_column name,
                               struct gct_result *result);

void gct_add_pause_notices(const struct gct_context *context, const gct_pauses *pauses,
                           struct gct_result *result);

#endif
