/* What the HTML report keeps of the lives that one analysis of survivors reports: their fates for
 * each slice in which they began, and a tree of the stacks that allocated what survived. */
#ifndef GCT_ANALYZE_SLICES_SURVIVOR_SLICES_H
#define GCT_ANALYZE_SLICES_SURVIVOR_SLICES_H

#include "analyze/profile/stack_tree.h"
#include "analyze/slices/boundaries.h"
#include "analyze/survivors/survivors.h"

/* The objects of one type from one line. One or more parts make a row of `survivors`. */
struct gct_survivor_part {
    const char *type;
    const struct gct_attribution *code;
};

typedef struct gct_survivor_slices {
    gct_keyed_array parts; /* of struct gct_survivor_part */
    /* Weighted by the bytes that survived, with the type as the innermost frame. */
    gct_stack_tree *tree;
    /* These two are NULL if the run has no slices. The first has, by the index of a part, the bytes
     * survived, allocated, promoted, live, undecided, unproven and unseen, and the variance of the
     * first. The second has the bytes survived, by the index of a stack. */
    gct_sliced_sums *fates;
    gct_sliced_sums *stacks;

    /* The rest is private. */
    gct_boundaries *boundaries;
    struct gct_numbering addresses;
    enum gct_allocs_by by;
} gct_survivor_slices;

/* `boundaries` may be NULL. If `by` is GCT_ALLOCS_BY_TYPE, each stack has only the type. */
gct_survivor_slices *gct_survivor_slices_new(const gct_names *names, enum gct_allocs_by by,
                                             gct_boundaries *boundaries);
void gct_survivor_slices_free(gct_survivor_slices *slices);

/* Returns the options for the analysis, which must outlive the slices. */
struct gct_survivor_options gct_survivor_slices_options(gct_survivor_slices *slices);

/* Call this when the analysis has finished, to free what only adding lives needs. */
void gct_survivor_slices_finish(gct_survivor_slices *slices);

#endif
