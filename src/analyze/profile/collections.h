/* Collections by generation, and what they did to the heap. A collection's time is that between its
 * beginning and its end for which the world was stopped for it; so a concurrent one is charged
 * neither its background work nor the collections that nest in it. */
#ifndef GCT_ANALYZE_PROFILE_COLLECTIONS_H
#define GCT_ANALYZE_PROFILE_COLLECTIONS_H

#include <gctrail/read.h>

#define GCT_COUNTED_GENERATIONS 3 /* older ones count as the last */

struct gct_generation_tally {
    uint64_t count;
    uint64_t total_ns;
    uint64_t max_ns;
    bool is_open;
    uint64_t open_ns; /* what the open one has taken so far */
};

struct gct_collections {
    struct gct_generation_tally generations[GCT_COUNTED_GENERATIONS];
    uint64_t concurrent;
    uint64_t resizes;
    uint64_t max_heap_bytes;
    uint64_t moves;
    struct gct_generation_tally *charged; /* for the time that is passing, or NULL */
    uint64_t charged_until_ns;
};

/* Takes any event, and ignores what is not its business. */
void gct_collections_add(struct gct_collections *collections, const struct gct_event *event);

#endif
