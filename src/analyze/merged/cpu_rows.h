/* Groups the parts of many traces' CPU samples into the rows of a view. */
#ifndef GCT_ANALYZE_MERGED_CPU_ROWS_H
#define GCT_ANALYZE_MERGED_CPU_ROWS_H

#include "analyze/merged/cpu_parts.h"

/* The arrays are like those of analyze/profile/cpu_sums.h. */
struct gct_cpu_rows {
    GArray *all; /* of struct gct_cpu_site by site or line, and otherwise of struct gct_cpu_sum */
    GArray *threads;
    bool has_processes;   /* some row is of one process */
    bool has_addresses;   /* that is because it has a frame without a name */
    bool has_mixed_lines; /* as in struct gct_object_rows */
    gct_stack_tree *tree; /* has the frames and the stacks of the rows */
};

/* Settles the pool. Shares and order go by time if `by_time`, and otherwise by samples. */
struct gct_cpu_rows gct_group_cpu_parts(gct_name_pool *pool, const gct_named_sums *parts,
                                        gct_named_sums *threads, const struct gct_cpu_view *view,
                                        bool by_time);
void gct_cpu_rows_clear(struct gct_cpu_rows *rows);

#endif
