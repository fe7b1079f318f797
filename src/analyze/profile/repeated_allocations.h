/* Recognises the second alloc event of a large object, for a collector that logs each of those
 * twice; see struct gct_deviations. It is a part of a consumer. */
#ifndef GCT_ANALYZE_PROFILE_REPEATED_ALLOCATIONS_H
#define GCT_ANALYZE_PROFILE_REPEATED_ALLOCATIONS_H

#include "trace/known_collector.h"

struct gct_repeated_allocations {
    uint64_t large_bytes;    /* 0 if the collector repeats nothing */
    GHashTable *logged_once; /* the addresses of the large objects that may yet be repeated */
};

/* Adds the kind that it needs, besides the alloc events, to `filter`. */
static inline struct gct_repeated_allocations
gct_repeated_allocations_start(const struct gct_context *context, gct_filter *filter)
{
    const struct gct_known_collector *collector = context->traits.collector;
    if (!collector || collector->deviations.large_bytes == 0)
        return (struct gct_repeated_allocations){0};
    gct_filter_add_kind(filter, GCT_EV_collection_end);
    return (struct gct_repeated_allocations){collector->deviations.large_bytes,
                                             g_hash_table_new(NULL, NULL)};
}

static inline void gct_repeated_allocations_clear(struct gct_repeated_allocations *repeats)
{
    g_clear_pointer(&repeats->logged_once, g_hash_table_unref);
}

/* Returns true if the rest of the consumer should skip the event. */
static inline bool gct_repeated_allocations_take(struct gct_repeated_allocations *repeats,
                                                 const struct gct_event *event)
{
    if (repeats->large_bytes == 0)
        return false;
    /* After a full collection, the same address may be that of another object. */
    if (event->kind == GCT_EV_collection_end && event->as.collection_end.generation > 0)
        g_hash_table_remove_all(repeats->logged_once);
    if (!gct_is_alloc_event(event) || event->as.alloc.size <= repeats->large_bytes)
        return event->kind == GCT_EV_collection_end;
    void *address = GSIZE_TO_POINTER(event->as.alloc.obj);
    if (g_hash_table_remove(repeats->logged_once, address))
        return true;
    g_hash_table_add(repeats->logged_once, address);
    return false;
}

#endif
