/* Finds where the objects of a snapshot were allocated, by following each sampled allocation
 * through its moves up to the snapshot. It keeps nothing about objects that were not sampled. */
#ifndef GCT_ANALYZE_HEAP_LIVE_SAMPLES_H
#define GCT_ANALYZE_HEAP_LIVE_SAMPLES_H

#include "analyze/heap/graph.h"

struct gct_live_sample {
    uint64_t entry; /* of the `alloc_sample` event */
    uint64_t vtable;
    uint64_t stack;
    uint64_t size;
    uint64_t weight; /* the allocated bytes that the sample stands for */
};

typedef struct gct_live_samples gct_live_samples;

/* Returns NULL, and adds no consumer, if the trace lacks the events. Otherwise the consumer reads
 * the trace up to the snapshot, and then calls `finish` with `state`. */
gct_live_samples *gct_live_samples_collect(gct_driver *driver, const struct gct_snapshot *snapshot,
                                           void (*finish)(void *state), void *state);
void gct_live_samples_free(gct_live_samples *samples);

/* Returns the object's sample. The result is NULL if `samples` is, if the object was not sampled,
 * or if the trace lacks events that may have moved or replaced the object. */
const struct gct_live_sample *gct_sample_of(const gct_live_samples *samples, const gct_graph *graph,
                                            uint32_t object);

#endif
