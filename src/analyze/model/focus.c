/* Decides which objects and events a replay needs in order to be right about a few addresses. */
#include "analyze/model/focus.h"

static bool is_in_focus(const struct gct_focus *focus, const struct gct_terms *terms,
                        struct gct_extent object)
{
    return gct_extents_overlap(focus->range, object) ||
           gct_needles_within(focus->addresses, object.start, gct_extent_end(object) - 1) ||
           gct_may_move_unsized(terms, object.start);
}

/* An object outside the focus still matters if it replaces part of one that the heap has. */
static bool matters(const struct gct_focus *focus, const struct gct_heap *heap, uint64_t start,
                    uint64_t size)
{
    struct gct_extent object = gct_object_extent(start, size);
    return is_in_focus(focus, heap->terms, object) || gct_map_overlapping(&heap->objects, object);
}

bool gct_focus_needs(const struct gct_focus *focus, const struct gct_heap *heap,
                     const struct gct_event *event)
{
    const struct gct_copy_fields *copy = &event->as.copy;
    switch (gct_roles[event->kind]) {
    case GCT_ROLE_BIRTH:
    case GCT_ROLE_SIGHTING:
    case GCT_ROLE_UNLOAD:
        return matters(focus, heap, event->as.alloc.obj, event->as.alloc.size);
    case GCT_ROLE_MOVE:
        return matters(focus, heap, copy->from, copy->size) ||
               matters(focus, heap, copy->to, copy->size);
    default:
        return true;
    }
}

struct sweep {
    const struct gct_focus *focus;
    const struct gct_terms *terms;
};

static bool is_out_of_focus(void *context, struct gct_object *object)
{
    const struct sweep *sweep = context;
    return !is_in_focus(sweep->focus, sweep->terms, object->extent);
}

void gct_focus_forget_others(const struct gct_focus *focus, struct gct_heap *heap)
{
    gct_map_sweep(&heap->objects, GCT_ALL_ADDRESSES, is_out_of_focus,
                  &(struct sweep){focus, heap->terms});
}

struct gct_needles gct_sort_addresses(GArray *addresses)
{
    g_array_sort(addresses, gct_compare_addresses);
    uint64_t *all = (void *)addresses->data;
    guint kept = 0;
    for (guint i = 0; i < addresses->len; i++)
        if (kept == 0 || all[i] != all[kept - 1])
            all[kept++] = all[i];
    g_array_set_size(addresses, kept);
    return (struct gct_needles){all, kept};
}
