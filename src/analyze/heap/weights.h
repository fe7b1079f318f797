/* The objects and bytes of a snapshot as a weighted tree of stacks, for the pprof and folded
 * exports. */
#ifndef GCT_ANALYZE_HEAP_WEIGHTS_H
#define GCT_ANALYZE_HEAP_WEIGHTS_H

#include "analyze/heap/live_samples.h"
#include "analyze/heap/patterns.h"
#include "analyze/profile/stack_tree.h"

struct gct_heap_weights {
    gct_stack_tree *stacks;
    /* These two members are set only by gct_weigh_by_site. */
    bool is_estimated; /* the totals by type are exact, but not their split by stack */
    bool lacks_stacks; /* no live object could be traced back to its allocation */
};

/* The caller's names for the frames that are neither a root nor a type. */
struct gct_path_labels {
    const char *no_root;      /* takes the place of the root, for objects that no root reaches */
    const char *unknown_root; /* the same, if the snapshot is incomplete */
    const char *gap;
};

/* Each stack is a path pattern: a root, and then the type of each step. */
struct gct_heap_weights gct_weigh_by_path(const gct_graph *graph, const gct_grouping *grouping,
                                          const struct gct_path_labels *labels);

/* Each stack is the one that allocated the objects, with their type as the innermost frame.
 * `samples` may be NULL. */
struct gct_heap_weights gct_weigh_by_site(const gct_graph *graph, const gct_live_samples *samples);

#endif
