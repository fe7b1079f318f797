#include "analyze/profile/collections.h"

#include <glib.h>

static struct gct_generation_tally *tally_of(struct gct_collections *collections,
                                             int64_t generation)
{
    return &collections->generations[CLAMP(generation, 0, GCT_COUNTED_GENERATIONS - 1)];
}

static void charge(struct gct_collections *collections, struct gct_generation_tally *next,
                   uint64_t time_ns)
{
    if (collections->charged)
        collections->charged->open_ns += time_ns - MIN(time_ns, collections->charged_until_ns);
    collections->charged = next;
    collections->charged_until_ns = time_ns;
}

static struct gct_generation_tally *oldest_open(struct gct_collections *collections)
{
    for (size_t i = GCT_COUNTED_GENERATIONS; i-- > 0;)
        if (collections->generations[i].is_open)
            return &collections->generations[i];
    return NULL;
}

static void end_collection(struct gct_collections *collections, const struct gct_event *event)
{
    struct gct_generation_tally *tally = tally_of(collections, event->as.collection_end.generation);
    charge(collections, NULL, event->time_ns);
    if (tally->is_open) {
        tally->total_ns += tally->open_ns;
        tally->max_ns = MAX(tally->max_ns, tally->open_ns);
    }
    tally->is_open = false;
}

void gct_collections_add(struct gct_collections *collections, const struct gct_event *event)
{
    struct gct_generation_tally *tally = NULL;
    switch (event->kind) {
    case GCT_EV_collection_begin:
        tally = tally_of(collections, event->as.collection_begin.generation);
        charge(collections, tally, event->time_ns);
        tally->count++;
        tally->is_open = true;
        tally->open_ns = 0;
        break;
    case GCT_EV_collection_end:
        end_collection(collections, event);
        break;
    case GCT_EV_world_stopped:
        charge(collections, oldest_open(collections), event->time_ns);
        break;
    case GCT_EV_world_restarting:
        charge(collections, NULL, event->time_ns);
        break;
    case GCT_EV_concurrent_start:
        collections->concurrent++;
        break;
    case GCT_EV_heap_size:
        collections->resizes++;
        collections->max_heap_bytes = MAX(collections->max_heap_bytes, event->as.heap_size.size);
        break;
    case GCT_EV_copy:
        collections->moves++;
        break;
    default:
        break;
    }
}
