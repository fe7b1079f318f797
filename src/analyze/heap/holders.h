/* Finds the holders of a set of objects, and what it would free to cut each of them.
 *
 * A holder is a route from a root to some of the objects, with a cut: the root or the field on that
 * route which the program would have to clear. Holders are independent, which means that each still
 * holds its objects when all the others are cut. These routes are not holders of their own:
 *   - Routes that differ only inside one container, such as by the slot of an array.
 *   - Routes that pass through one of the objects.
 *   - Routes that lead to the owner of a container. The cut is then the owner's field.
 *   - A stack that points to another holder's container, or to a tiny part of the objects.
 *
 * Which routes are told apart is a judgement. The figures are exact for the cuts that are named,
 * and treat conditional roots and ambiguous references as the dominators do. */
#ifndef GCT_ANALYZE_HEAP_HOLDERS_H
#define GCT_ANALYZE_HEAP_HOLDERS_H

#include "analyze/heap/graph.h"
#include "analyze/heap/holder.h"

/* Each holder costs a few passes over the objects that lead to the set. */
#define GCT_MAX_HOLDERS 8U

/* It refers only to names, so it can outlive the graph. */
typedef struct gct_holders {
    /* The holder of the most objects comes first, but ambiguous holders come last. */
    struct gct_holder list[GCT_MAX_HOLDERS];
    uint32_t count;
    bool is_truncated;    /* there are further holders */
    bool releases_stacks; /* see gct_lasting_holders_find */
    uint64_t freed_bytes; /* if all the listed holders are cut */
    uint8_t *held_by; /* for each object of the set, in order: bit i is set if list[i] holds it */
} gct_holders;

/* The objects must be distinct. The graph must still have its references and their offsets. */
gct_holders *gct_holders_find(const gct_graph *graph, const uint32_t *objects, size_t count);

/* Does the same, but looks past the work that threads are doing at the moment of the snapshot. If
 * the stacks only point into other holders, or have copies of their containers, they are released:
 * they then count only for the objects that no other root reaches. That takes a second search. */
gct_holders *gct_lasting_holders_find(const gct_graph *graph, const uint32_t *objects,
                                      size_t count);

void gct_holders_free(gct_holders *holders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_holders, gct_holders_free)

#endif
