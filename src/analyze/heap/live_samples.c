/* Keeps a map from the current address of each sampled object to its sample. */
#include "analyze/heap/live_samples.h"

#include "analyze/profile/address_map.h"

struct gct_live_samples {
    gct_address_map *numbers; /* the index in `all` of the sample at each address */
    GArray *all;              /* of struct gct_live_sample; index 0 stands for no sample */
    GArray *unused;           /* of uint32_t: indexes whose address has gone to another object */
    /* Only the level `objects` logs every allocation, and so shows when an address is reused. */
    bool is_at_object_level;
    uint64_t trusted_since; /* samples before this entry may have moved or died unseen */
    uint64_t loss_until_ns; /* events may be missing until this time */

    uint64_t last_entry; /* of the snapshot */
    bool moves_follow_snapshot;
    void (*finish)(void *state);
    void *state;
};

static void set_number(gct_live_samples *samples, uint64_t address, uint32_t number)
{
    uint32_t replaced = gct_address_map_set(samples->numbers, address, number);
    if (replaced != 0)
        g_array_append_val(samples->unused, replaced);
}

static void add_sample(gct_live_samples *samples, const struct gct_event *event)
{
    const struct gct_alloc_sample_fields *fields = &event->as.alloc_sample;
    GArray *unused = samples->unused;
    uint32_t number = samples->all->len;
    if (unused->len > 0) {
        number = g_array_index(unused, uint32_t, unused->len - 1);
        g_array_set_size(unused, unused->len - 1);
    } else {
        g_array_set_size(samples->all, number + 1);
    }
    g_array_index(samples->all, struct gct_live_sample, number) = (struct gct_live_sample){
        event->entry, fields->vtable, fields->stack, fields->size, fields->weight};
    set_number(samples, fields->obj, number);
}

static void add_move(gct_live_samples *samples, const struct gct_copy_fields *copy)
{
    set_number(samples, copy->to, gct_address_map_set(samples->numbers, copy->from, 0));
}

static void add_event(gct_live_samples *samples, const struct gct_event *event)
{
    if (event->flags & GCT_EVENT_AFTER_GAP || event->time_ns < samples->loss_until_ns)
        samples->trusted_since = event->entry;
    switch (event->kind) {
    case GCT_EV_alloc_sample:
        if (samples->is_at_object_level)
            add_sample(samples, event);
        break;
    case GCT_EV_copy:
        add_move(samples, &event->as.copy);
        break;
    case GCT_EV_lost:
        /* A lost sample only leaves its own object without a stack. But after a lost allocation or
         * move, an object may seem to have the stack of another. */
        if (!gct_marks_loss_of(event, GCT_FAMILY_BIT(OBJECT)))
            break;
        samples->trusted_since = event->entry;
        samples->loss_until_ns = MAX(samples->loss_until_ns, event->as.lost.until_ns);
        break;
    case GCT_EV_level_change:
        samples->is_at_object_level = event->as.level_change.level == GCT_LEVEL_OBJECTS;
        if (!samples->is_at_object_level)
            samples->trusted_since = event->entry;
        break;
    case GCT_EV_world_stopping:
        break;
    default: /* the three kinds of allocation event have the same fields */
        set_number(samples, event->as.alloc.obj, 0);
        break;
    }
}

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    gct_live_samples *samples = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->entry <= samples->last_entry)
            add_event(samples, event);
        else if (!samples->moves_follow_snapshot || event->kind == GCT_EV_world_stopping)
            return false;
        else if (event->kind == GCT_EV_copy)
            add_move(samples, &event->as.copy);
    }
    return true;
}

static void tell_caller(void *state)
{
    const gct_live_samples *samples = state;
    samples->finish(samples->state);
}

gct_live_samples *gct_live_samples_collect(gct_driver *driver, const struct gct_snapshot *snapshot,
                                           void (*finish)(void *state), void *state)
{
    const struct gct_context *context = gct_driver_context(driver);
    if (!gct_trace_has(context, GCT_EV_alloc_sample) || !gct_trace_has(context, GCT_EV_alloc))
        return NULL;
    gct_live_samples *samples = g_new(gct_live_samples, 1);
    *samples = (gct_live_samples){
        .numbers = gct_address_map_new(),
        .all = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct gct_live_sample)), 1),
        .unused = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .is_at_object_level = context->traits.first_level == GCT_LEVEL_OBJECTS,
        .last_entry = snapshot->last_entry,
        .moves_follow_snapshot = context->traits.logs_moves_after_snapshot,
        .finish = finish,
        .state = state};
    static const enum gct_kind kinds[] = {
        GCT_EV_alloc, GCT_EV_alloc_pinned, GCT_EV_alloc_degraded, GCT_EV_alloc_sample,
        GCT_EV_copy,  GCT_EV_lost,         GCT_EV_level_change,   GCT_EV_world_stopping};
    gct_driver_add(driver,
                   (struct gct_consumer){.filter = gct_kind_filter(kinds, G_N_ELEMENTS(kinds)),
                                         .consume = consume,
                                         .finish = tell_caller,
                                         .state = samples});
    return samples;
}

void gct_live_samples_free(gct_live_samples *samples)
{
    gct_address_map_free(samples->numbers);
    g_array_unref(samples->all);
    g_array_unref(samples->unused);
    g_free(samples);
}

const struct gct_live_sample *gct_sample_of(const gct_live_samples *samples, const gct_graph *graph,
                                            uint32_t object)
{
    if (!samples)
        return NULL;
    uint32_t number = gct_address_map_get(samples->numbers, graph->addresses[object]);
    const struct gct_live_sample *sample =
        &g_array_index(samples->all, struct gct_live_sample, number);
    bool is_valid = sample->weight > 0 && sample->entry >= samples->trusted_since &&
                    gct_fits_sample(graph, object, sample->vtable);
    return is_valid ? sample : NULL;
}
