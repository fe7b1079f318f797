/* The dominator tree of a snapshot, with its objects merged by root and type, for a flame graph.
 *
 * The first frame of each stack is a root, and each further frame is the type of an object that is
 * dominated by the one before. A stack's weight is the size of its objects. A marker is a frame
 * that is neither a root nor a type. */
#ifndef GCT_ANALYZE_HEAP_RETAINED_TREE_H
#define GCT_ANALYZE_HEAP_RETAINED_TREE_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/patterns.h"
#include "analyze/profile/stack_tree.h"

enum gct_retained_marker {
    /* These two take the place of a root. */
    GCT_MARKER_NO_ROOT,
    GCT_MARKER_SEVERAL_ROOTS,
    /* These two cut a stack short. All the objects below one are listed by their type alone. */
    GCT_MARKER_REPEATS, /* the types repeat from here on, as in a list of several types */
    GCT_MARKER_TOO_DEEP,
    GCT_MARKERS
};

typedef struct gct_retained_tree {
    gct_stack_tree *stacks;
    struct gct_method *markers[GCT_MARKERS];
} gct_retained_tree;

/* `paths` must be of the kind GCT_PATHS_STABLE, and only their starts are used. `grouping` may be
 * by paths of either kind. */
gct_retained_tree *gct_retained_tree_of(const gct_graph *graph, const gct_paths *paths,
                                        const gct_grouping *grouping,
                                        const gct_dominators *dominators);
void gct_retained_tree_free(gct_retained_tree *tree);

/* Returns which marker the stack's innermost frame is, or GCT_MARKERS if it is not one. */
enum gct_retained_marker gct_marker_of(const gct_retained_tree *tree,
                                       const struct gct_stack *stack);

#endif
