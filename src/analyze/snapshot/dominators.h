/* The dominator tree. An object dominates those that no root reaches without it, and retains their
 * bytes and its own. Objects that no root reaches are not in the tree. */
#ifndef GCT_ANALYZE_SNAPSHOT_DOMINATORS_H
#define GCT_ANALYZE_SNAPSHOT_DOMINATORS_H

#include "analyze/snapshot/graph.h"

/* The tree in preorder: the object at a place dominates those up to its end. So its first child is
 * at the next place, and its next sibling at its end. */
struct gct_dominators {
    uint32_t count;
    uint32_t *objects;
    uint32_t *ends;
    uint64_t *bytes_before; /* of all earlier places; it has one more at the end */
};

/* Frees the graph's references. */
struct gct_dominators *gct_dominators_find(gct_graph *graph);
void gct_dominators_free(struct gct_dominators *tree);
typedef struct gct_dominators gct_dominators;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_dominators, gct_dominators_free)

static inline uint64_t gct_retained_at(const gct_dominators *tree, uint32_t place)
{
    return tree->bytes_before[tree->ends[place]] - tree->bytes_before[place];
}

/* What each set of objects retains: the bytes that any one member does, each counted once. An
 * object is in the set `set_of[keys[object]]`, which may be GCT_NONE. The result is to be freed. */
uint64_t *gct_retained_by_set(const gct_dominators *tree, const uint32_t *keys,
                              const uint32_t *set_of, uint32_t set_count);

#endif
