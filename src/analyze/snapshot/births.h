/* Where the objects of a snapshot were allocated. It follows the sampled allocations through their
 * moves; unlike the heap model, it keeps nothing about the others. */
#ifndef GCT_ANALYZE_SNAPSHOT_BIRTHS_H
#define GCT_ANALYZE_SNAPSHOT_BIRTHS_H

#include "analyze/snapshot/graph.h"

struct gct_birth {
    uint64_t entry;
    uint64_t vtable;
    uint64_t stack;
    uint64_t size;
    uint64_t weight; /* the bytes that it stands for; 0 once its address is another object's */
};

typedef struct gct_births gct_births;

/* Reads the trace up to the snapshot. */
gct_births *gct_births_follow(const struct gct_subject *subject,
                              const struct gct_snapshot *snapshot);
void gct_births_free(gct_births *births);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_births, gct_births_free)

/* NULL if it was not sampled, or events that may have moved or replaced it are missing. */
const struct gct_birth *gct_birth_of(const gct_births *births, const gct_graph *graph,
                                     uint32_t object);

#endif
