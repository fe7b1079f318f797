/* The state of the search for holders, and the tree that each round of the search begins with.
 *
 * A member is one of the objects whose holders are sought. An approach is any other object from
 * which references lead to a member. The search looks only at members and approaches, which are
 * mostly a small part of the heap. */
#ifndef GCT_ANALYZE_HEAP_HOLDER_SEARCH_H
#define GCT_ANALYZE_HEAP_HOLDER_SEARCH_H

#include "analyze/heap/paths.h"

enum gct_object_flag {
    GCT_IS_STRONG = 1 << 0, /* a strong root reaches it */
    GCT_IS_MEMBER = 1 << 1,
    GCT_IS_APPROACH = 1 << 2,
    GCT_IS_CHAINED = 1 << 3,    /* a member that refers to another, or that another refers to */
    GCT_IS_JOINED = 1 << 4,     /* an approach that several references lead to */
    GCT_IS_ABOVE_CUT = 1 << 5,  /* the route of an earlier holder passes it before its cut */
    GCT_IS_FROM_STACK = 1 << 6, /* its path in the tree starts at a stack */
    GCT_IS_IN_USE = 1 << 7      /* a stack refers to it, or an object that only stacks reach does */
};

struct gct_holder_search {
    const gct_graph *graph;
    gct_paths *paths; /* in the whole graph, without cuts */
    uint8_t *flags;   /* by object */
    /* By reference and by root: 0, or one more than the number of the holder that is cut there. */
    uint8_t *reference_cuts;
    uint8_t *root_cuts;
    bool releases_stacks; /* stacks do not count as strong roots */
    bool skips_stacks;    /* no further holder may start at a stack */

    /* The tree of the shortest paths that cross no cut and end at the first member. */
    uint32_t reached;
    uint32_t *order;   /* the objects of the tree, each after its parent */
    uint32_t *parents; /* by object, as in gct_paths */
    uint32_t *weights; /* by object: the members in its subtree. Ambiguous ones count only last. */
};

struct gct_holder_search gct_holder_search_new(const gct_graph *graph, const uint32_t *members,
                                               size_t count, bool releases_stacks);
void gct_holder_search_clear(struct gct_holder_search *search);

/* Finds the tree anew. Returns false if it has no member. */
bool gct_holder_search_grow(struct gct_holder_search *search);

static inline bool gct_has_flag(const struct gct_holder_search *search, uint32_t object,
                                unsigned flags)
{
    return (search->flags[object] & flags) != 0;
}

static inline bool gct_is_stack_root(const struct gct_root *root)
{
    return root->is_stack || root->may_be_stack;
}

/* A conditional root, and all that only such roots reach, hold nothing that a strong root reaches.
 * The same goes for a stack that is released. */
static inline bool gct_root_holds(const struct gct_holder_search *search,
                                  const struct gct_root *root)
{
    if (root->strength == GCT_ROOT_STRONG)
        return !(search->releases_stacks && gct_is_stack_root(root) &&
                 gct_has_flag(search, root->object, GCT_IS_STRONG));
    const struct gct_root *first = gct_paths_root(search->paths, root->object);
    return root->strength == GCT_ROOT_CONDITIONAL && first && first->strength != GCT_ROOT_STRONG;
}

static inline bool gct_reference_holds(const struct gct_holder_search *search, uint32_t from,
                                       uint32_t to)
{
    return gct_has_flag(search, from, GCT_IS_STRONG) || !gct_has_flag(search, to, GCT_IS_STRONG);
}

/* These return whether a root or a reference leads to a member, and is not yet cut. */
static inline bool gct_root_is_open(const struct gct_holder_search *search, uint32_t index)
{
    const struct gct_root *root = gct_root_at(search->graph, index);
    return gct_has_flag(search, root->object, GCT_IS_MEMBER | GCT_IS_APPROACH) &&
           gct_root_holds(search, root) && !search->root_cuts[index] &&
           !(search->skips_stacks && gct_is_stack_root(root));
}

static inline bool gct_reference_is_open(const struct gct_holder_search *search, uint32_t from,
                                         uint32_t reference)
{
    uint32_t to = search->graph->targets[reference];
    return gct_has_flag(search, to, GCT_IS_MEMBER | GCT_IS_APPROACH) &&
           gct_reference_holds(search, from, to) && !search->reference_cuts[reference];
}

/* Serves a loop that follows the references of the `count` objects in `queue`, and is at the first.
 * It prefetches what the loop will read, which includes the items of `by_target`. */
G_ALWAYS_INLINE static inline void gct_prefetch_references(const struct gct_holder_search *search,
                                                           const uint32_t *queue, uint32_t count,
                                                           const uint32_t *by_target)
{
    const gct_graph *graph = search->graph;
    if (count <= GCT_PREFETCH_DISTANCE)
        return;
    __builtin_prefetch(&graph->first_reference[queue[GCT_PREFETCH_DISTANCE]]);
    __builtin_prefetch(&search->flags[queue[GCT_PREFETCH_DISTANCE]]);
    uint32_t first = graph->first_reference[queue[GCT_PREFETCH_DISTANCE / 2]];
    __builtin_prefetch(&graph->targets[first]);
    __builtin_prefetch(&search->reference_cuts[first]);
    if (graph->offsets && by_target)
        __builtin_prefetch(&graph->offsets[first]);
    const uint32_t *range = &graph->first_reference[queue[GCT_PREFETCH_DISTANCE / 4]];
    for (uint32_t i = range[0]; i < range[1] && i - range[0] < GCT_PREFETCH_DISTANCE / 4; i++) {
        __builtin_prefetch(&search->flags[graph->targets[i]]);
        if (!by_target)
            continue;
        __builtin_prefetch(&search->parents[graph->targets[i]]);
        __builtin_prefetch(&by_target[graph->targets[i]]);
        __builtin_prefetch(&graph->vtable_of[graph->targets[i]]);
    }
}

#endif
