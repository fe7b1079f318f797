/* Finds the objects of a snapshot that are followed samples. That joins the age and the stack of a
 * sample to the path that holds it. */
#ifndef GCT_ANALYZE_HEAP_PLACED_SAMPLES_H
#define GCT_ANALYZE_HEAP_PLACED_SAMPLES_H

#include "analyze/heap/patterns.h"
#include "analyze/lifetimes/lifetimes.h"

struct gct_placed_sample {
    uint32_t sample; /* its index in the lifetimes */
    uint32_t pattern;
};

/* Returns an array of struct gct_placed_sample, which is empty if the trace does not tell. */
GArray *gct_place_samples(const gct_lifetimes *lifetimes, const gct_graph *graph,
                          const gct_grouping *grouping);

static inline struct gct_placed_sample gct_placed_at(const GArray *placed, guint index)
{
    return g_array_index(placed, struct gct_placed_sample, index);
}

#endif
