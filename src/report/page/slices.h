/* Gives each series of the slices what the page needs to turn its sums into rows or into a flame
 * graph: names for its sums, and a label for each key. */
#ifndef GCT_REPORT_PAGE_SLICES_H
#define GCT_REPORT_PAGE_SLICES_H

#include "report/findings/commands.h"
#include "report/page/analyses.h"
#include "report/table.h"

/* A stack of a series. The first node is the empty stack, and a caller comes before its callees. */
struct gct_series_node {
    uint32_t caller;
    uint32_t label; /* the row of its innermost frame */
};

struct gct_page_series {
    const char *key;
    const char *sum_names; /* separated by spaces */
    const gct_sliced_sums *sums;
    /* Has a row for each key, in the form of the table for the whole run, whose amounts the page
     * replaces. If there are `nodes`, it has a row for each frame instead. */
    const struct gct_table *labels;
    GArray *groups; /* of uint32_t by key, or NULL; the keys of one group make one row together */
    GArray *nodes;  /* of struct gct_series_node by key, or NULL if the keys are not stacks */
};

struct gct_page_slices {
    const gct_slices *source;  /* NULL if the run has no slices */
    GArray *series;            /* of struct gct_page_series; only those that the page can use */
    struct gct_result *result; /* owns the labels */
};

/* The analyses must outlive the result. This adds to `facts` what the
 * script needs besides the sums, such as the commands that give the same figures. */
struct gct_page_slices gct_label_slices(const struct gct_page_analyses *analyses,
                                        const struct gct_invocation *invocation,
                                        struct gct_result *facts);
void gct_page_slices_clear(struct gct_page_slices *slices);

#endif
