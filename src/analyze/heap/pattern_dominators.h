/* A dominator tree that is reduced from objects to path patterns.
 *
 * `leaks` needs the bytes that each suspect retains in the first snapshot, but it knows the
 * suspects only after the last. This tree can give that answer for any sets of patterns, and is
 * small enough to keep when the graph has been freed. A node stands for the objects that have one
 * pattern and are dominated by objects of the patterns of the node's ancestors. */
#ifndef GCT_ANALYZE_HEAP_PATTERN_DOMINATORS_H
#define GCT_ANALYZE_HEAP_PATTERN_DOMINATORS_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/patterns.h"

/* The array of the tree's nodes. Free it with g_array_unref. */
typedef GArray gct_pattern_dominators;

gct_pattern_dominators *gct_pattern_dominators_new(const gct_dominators *tree,
                                                   const gct_grouping *grouping);

/* Works like gct_retained_by_set, but also counts the members that no root reaches, each with its
 * own size. `set_of` has an item for each of the first `pattern_count` patterns. */
uint64_t *gct_retained_by_patterns(const gct_pattern_dominators *dominators, const uint32_t *set_of,
                                   uint32_t pattern_count, uint32_t set_count);

#endif
