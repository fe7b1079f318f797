/* The facts and tables about CPU samples. They are built from sums alone, so they serve for one
 * trace and for many. Where `processes` is not NULL, a table says which process each row is of. */
#ifndef GCT_REPORT_CPU_TABLES_H
#define GCT_REPORT_CPU_TABLES_H

#include "analyze/profile/cpu_sums.h"
#include "analyze/profile/cpu_time.h"
#include "report/table.h"

/* All that the `cpu` command shows. */
struct gct_cpu_tables {
    const struct gct_cpu_view *view;
    const struct gct_cpu_totals *totals;
    const GArray *rows; /* from the function of cpu_sums.h that suits the view */
    const GArray *threads;
    const gct_unsampled *unsampled;
    const GPtrArray *processes;
    bool is_merged;
};

void gct_add_cpu_tables(const struct gct_cpu_tables *tables, struct gct_result *result);

/* `functions` come from gct_cpu_functions with the same `by_thread`. */
struct gct_table *gct_add_function_table(const GArray *functions, bool by_thread,
                                         const GPtrArray *processes, struct gct_column name,
                                         struct gct_result *result);

/* `sites` come from gct_cpu_sites with the same `by_line`. */
struct gct_table *gct_add_cpu_site_table(const GArray *sites, bool by_line,
                                         const GPtrArray *processes, struct gct_column name,
                                         struct gct_result *result);

/* If the CPU was sampled, this also adds the fact `gc_cpu_share`. */
void gct_add_role_table(const struct gct_cpu_time *time, bool is_sampled, struct gct_column name,
                        struct gct_result *result);

/* Returns the word that the table of roles has for a role. */
const char *gct_word_role(enum gct_role role);

/* Adds the fact `unsampled_ns` and the table `unsampled`. */
void gct_add_unsampled_table(const gct_unsampled *unsampled, bool knows_time,
                             struct gct_result *result);

#endif
