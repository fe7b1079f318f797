/* Picks the readings of the resident size out of the events; see resident_size.h. */
#include "trace/resident_size.h"

bool gct_may_have_resident_size(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_resident_size) || context->traits.resident_size_counter;
}

struct gct_resident_finder gct_resident_finder_start(const struct gct_context *context,
                                                     gct_filter *filter)
{
    gct_filter_add_kind(filter, GCT_EV_resident_size);
    if (gct_trace_has(context, GCT_EV_resident_size) || !context->traits.resident_size_counter)
        return (struct gct_resident_finder){0};
    gct_filter_add_kind(filter, GCT_EV_counter_name);
    gct_filter_add_kind(filter, GCT_EV_counter_int);
    return (struct gct_resident_finder){.counter_name = context->traits.resident_size_counter};
}

bool gct_resident_finder_read(struct gct_resident_finder *finder, const struct gct_event *event,
                              struct gct_resident_size_fields *reading)
{
    const __typeof__(event->as) *as = &event->as;
    if (event->kind == GCT_EV_resident_size) {
        *reading = as->resident_size;
        return true;
    }
    if (event->kind == GCT_EV_counter_name &&
        g_strcmp0(as->counter_name.name.text, finder->counter_name) == 0) {
        finder->has_counter = true;
        finder->counter = as->counter_name.counter;
    }
    if (event->kind != GCT_EV_counter_int || !finder->has_counter ||
        as->counter_int.counter != finder->counter || as->counter_int.value <= 0)
        return false;
    *reading = (struct gct_resident_size_fields){.size = (uint64_t)as->counter_int.value};
    return true;
}
