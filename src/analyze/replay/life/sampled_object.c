/* Reads a snapshot twice: once for the addresses of its samples, and once for their types. */
#include "analyze/replay/life/sampled_object.h"

#include "base/numbering.h"

struct search {
    const gct_names *names;
    const char *type;
    gct_keyed_array samples; /* their numbers, by address */
    uint64_t oldest;
    uint64_t address;
};

static bool consume(void *state, const struct gct_event *events, size_t count)
{
    struct search *search = state;
    for (const struct gct_event *event = events; event < events + count; event++) {
        if (event->kind == GCT_EV_snapshot_sample) {
            *(uint64_t *)gct_keyed_item(&search->samples, event->as.snapshot_sample.obj) =
                event->as.snapshot_sample.sample;
            continue;
        }
        const struct gct_snapshot_object_fields *object = &event->as.snapshot_object;
        const uint64_t *number = gct_keyed_find(&search->samples, object->obj);
        if (number && *number < search->oldest &&
            gct_names_find(search->names, GCT_NAMES_TYPE, object->vtable, event->entry).text ==
                search->type) {
            search->oldest = *number;
            search->address = object->obj;
        }
    }
    return true;
}

uint64_t gct_find_sampled_object(const struct gct_context *context, uint64_t first_entry,
                                 uint64_t last_entry, const char *type)
{
    static const enum gct_kind kinds[] = {GCT_EV_snapshot_sample, GCT_EV_snapshot_object};
    struct search search = {context->names, type, gct_keyed_array_new(sizeof(uint64_t)),
                            .oldest = UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        gct_filter *filter = gct_kind_filter(&kinds[i], 1);
        gct_filter_set_entries(filter, first_entry, last_entry);
        gct_run_pass(context,
                     (struct gct_consumer){.filter = filter, .consume = consume, .state = &search});
    }
    gct_keyed_array_clear(&search.samples);
    return search.address;
}
