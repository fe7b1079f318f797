/* The facts and tables about survivors. They are built from figures alone, so they serve for one
 * trace and for many. */
#ifndef GCT_REPORT_SURVIVOR_TABLES_H
#define GCT_REPORT_SURVIVOR_TABLES_H

#include "analyze/survivors/figures.h"
#include "report/source_cells.h"

struct gct_survivor_layout {
    enum gct_allocs_by by;
    const struct gct_survivor_totals *totals;
    bool is_merged; /* so that a figure may be partial */
    /* If this is not NULL, a table says which process each row is of. */
    const GPtrArray *processes;
};

/* What a row is about. */
struct gct_survivor_label {
    const char *type;
    const struct gct_location *site;
    unsigned other_lines;
    const struct gct_process *process;
};

struct gct_survivor_row {
    struct gct_survivor_label label;
    gct_worded_stack stack;
    struct gct_figures figures;
    struct gct_age median_age;
    struct gct_age p90_age;
    bool has_clock;
};

void gct_add_survivor_facts(const struct gct_survivor_layout *layout, struct gct_result *result);

struct gct_table *gct_begin_survivor_table(const struct gct_survivor_layout *layout,
                                           struct gct_column name, struct gct_result *result);
void gct_add_survivor_row(struct gct_table *table, const struct gct_survivor_layout *layout,
                          const struct gct_survivor_row *row);

/* The table `earlier_live`. Its rows may come in any order, and the last function sorts them. */
struct gct_table *gct_begin_earlier_table(const struct gct_survivor_layout *layout,
                                          struct gct_result *result);
void gct_add_earlier_row(struct gct_table *table, const struct gct_survivor_layout *layout,
                         const struct gct_survivor_label *label, struct gct_figure live);
void gct_end_earlier_table(struct gct_table *table);

struct gct_cell gct_whole_bytes_cell(double bytes);

#endif
