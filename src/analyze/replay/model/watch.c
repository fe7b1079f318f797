/* Decides which objects and events a replay needs in order to be right about a few addresses. */
#include "analyze/replay/model/watch.h"

static bool is_watched(const struct gct_watch *watch, const struct gct_guarantees *guarantees,
                       struct gct_address_range object)
{
    return gct_ranges_overlap(watch->range, object) ||
           gct_any_value_within(watch->addresses, object.start, gct_range_end(object) - 1) ||
           gct_may_move_unsized(guarantees, object.start);
}

/* An object that is not watched still matters if it overwrites part of one that the model has. */
static bool matters(const struct gct_watch *watch, const struct gct_heap_model *model,
                    uint64_t start, uint64_t size)
{
    struct gct_address_range object = gct_object_extent(start, size);
    return is_watched(watch, model->guarantees, object) ||
           gct_map_overlapping(&model->objects, object);
}

bool gct_watch_needs(const struct gct_watch *watch, const struct gct_heap_model *model,
                     const struct gct_event *event)
{
    const struct gct_copy_fields *copy = &event->as.copy;
    switch (gct_roles[event->kind]) {
    case GCT_EVENT_ROLE_ALLOCATION:
    case GCT_EVENT_ROLE_VISIT:
    case GCT_EVENT_ROLE_UNLOAD:
        return matters(watch, model, event->as.alloc.obj, event->as.alloc.size);
    case GCT_EVENT_ROLE_MOVE:
        return matters(watch, model, copy->from, copy->size) ||
               matters(watch, model, copy->to, copy->size);
    case GCT_EVENT_ROLE_STATUS:
        return matters(watch, model, event->as.values[0].u, 0);
    case GCT_EVENT_ROLE_FREE:
        return event->kind != GCT_EV_free || matters(watch, model, event->as.free.obj, 0);
    default:
        return true;
    }
}

struct sweep {
    const struct gct_watch *watch;
    const struct gct_guarantees *guarantees;
};

static bool is_unwatched(void *user_data, struct gct_object *object)
{
    const struct sweep *sweep = user_data;
    return !is_watched(sweep->watch, sweep->guarantees, object->extent);
}

void gct_forget_unwatched(const struct gct_watch *watch, struct gct_heap_model *model)
{
    gct_map_sweep(&model->objects, GCT_ALL_ADDRESSES, is_unwatched,
                  &(struct sweep){watch, model->guarantees});
}

struct gct_sorted_values gct_sort_addresses(GArray *addresses)
{
    g_array_sort(addresses, gct_compare_keys);
    uint64_t *all = (void *)addresses->data;
    guint kept = 0;
    for (guint i = 0; i < addresses->len; i++)
        if (kept == 0 || all[i] != all[kept - 1])
            all[kept++] = all[i];
    g_array_set_size(addresses, kept);
    return (struct gct_sorted_values){all, kept};
}
