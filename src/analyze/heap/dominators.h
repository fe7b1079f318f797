/* The dominator tree of a graph, which tells how much memory each object keeps alive.
 *
 * An object dominates another if every path from a root to the other passes through it. It retains
 * its own bytes and those of all the objects that it dominates. Objects that no root reaches are
 * not in the tree. */
#ifndef GCT_ANALYZE_HEAP_DOMINATORS_H
#define GCT_ANALYZE_HEAP_DOMINATORS_H

#include "analyze/heap/graph.h"

/* The tree is stored in preorder. The object at position p dominates those at the positions after p
 * and before ends[p]. So its first child is at p + 1, and its next sibling is at ends[p]. */
typedef struct gct_dominators {
    uint32_t count;
    uint32_t *objects;
    uint32_t *ends;
    uint64_t *bytes_before; /* the size of all objects at earlier positions; has count + 1 items */
} gct_dominators;

/* This frees the graph's references as it goes, to keep peak memory low. So find paths first. */
gct_dominators *gct_dominators_find(gct_graph *graph);
void gct_dominators_free(gct_dominators *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_dominators, gct_dominators_free)

static inline uint64_t gct_retained_at(const gct_dominators *tree, uint32_t position)
{
    return tree->bytes_before[tree->ends[position]] - tree->bytes_before[position];
}

/* Returns an array, which the caller frees, with the bytes that each set of objects retains. A set
 * retains the bytes that any one of its members retains, counted once. An object belongs to the set
 * `set_of[keys[object]]`, or to none if that is GCT_NONE. */
uint64_t *gct_retained_by_set(const gct_dominators *tree, const uint32_t *keys,
                              const uint32_t *set_of, uint32_t set_count);

#endif
