/* The survivors of many traces, added up by name; see named_sums.h. analyze/survivors/figures.h
 * says how figures and their errors add up. */
#ifndef GCT_ANALYZE_MERGED_SURVIVORS_H
#define GCT_ANALYZE_MERGED_SURVIVORS_H

#include "analyze/merged/object_rows.h"
#include "analyze/survivors/figures.h"

struct gct_survived_sum {
    struct gct_sum_key key;
    struct gct_figures figures;
    struct gct_figure earlier_live; /* see struct gct_survivor_group */
    struct gct_age_scales ages;
    bool has_sampled_ages;
    bool lacks_clock; /* in any of its traces, so that the ages in time mean nothing */

    /* These are set in a row. */
    struct gct_age median_age;
    struct gct_age p90_age;
};

typedef struct {
    enum gct_allocs_by by;
    struct gct_survivor_totals totals;
    /* Each has a struct gct_survived_sum, once it is finished. Some may have only `earlier_live`.
     */
    struct gct_object_rows rows;
    bool has_partial_figures; /* in the totals or in any row */
    GPtrArray *without_data;  /* the processes whose traces do not have this at all */

    /* The rest is private. */
    bool by_process;
    struct gct_figures least_errors; /* the largest that any trace has for objects it did not see */
    gct_name_pool *pool;
    gct_named_sums parts;
} gct_merged_survivors;

gct_merged_survivors *gct_merged_survivors_new(enum gct_allocs_by by, bool by_process);
void gct_merged_survivors_free(gct_merged_survivors *merged);

/* The result does not refer to the trace. */
gct_merged_survivors *gct_reduce_survivors(const gct_survivors *survivors);
void gct_merged_survivors_add(gct_merged_survivors *merged, const gct_merged_survivors *added,
                              const struct gct_process *process);
void gct_merged_survivors_finish(gct_merged_survivors *merged);

#endif
