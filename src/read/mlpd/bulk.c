/* Chooses the loop for the records that come next, and applies the filter to the events that it
 * makes. */
#include "read/mlpd/bulk.h"

#include "read/mlpd/objects.h"

static bool is_in_ranges(const gct_filter *filter, const struct gct_event *event)
{
    return gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_range_overlaps(filter->times, event->time_ns, event->time_ns);
}

static struct gct_mlpd_sink sink_for(const struct gct_mlpd_bulk *bulk, uint64_t thread)
{
    return (struct gct_mlpd_sink){.events = bulk->batch->events + bulk->batch->count,
                                  .capacity = bulk->batch->capacity - bulk->batch->count,
                                  .entry = bulk->entry,
                                  .thread = thread,
                                  .origin = bulk->capture->origin};
}

/* Keeps those of the `count` events after the end of the batch that pass the filter. They all
 * belong to `group`. */
static size_t offer_all(const struct gct_mlpd_bulk *bulk, size_t count, unsigned group)
{
    const gct_filter *filter = bulk->plan->filter;
    struct gct_batch *batch = bulk->batch;
    const struct gct_event *events = batch->events + batch->count;
    if (count > 0 && gct_mlpd_has_kind(&bulk->plan->whole_groups, group) &&
        is_in_ranges(filter, events) && is_in_ranges(filter, events + count - 1)) {
        batch->count += count;
        return count;
    }
    for (const struct gct_event *event = events; event < events + count; event++)
        if (gct_filter_accepts(filter, &bulk->capture->trace->schemas[event->kind], event))
            batch->events[batch->count++] = *event;
    return count;
}

static size_t pack_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                         struct gct_mlpd_sink sink, struct gct_batch *batch)
{
    sink.packed = batch->calls;
    sink.capacity = batch->call_capacity;
    size_t count = gct_mlpd_take_calls(in, before_time, &sink);
    if (count > 0)
        gct_batch_add_run(batch, sink.entry, sink.thread, count);
    return count;
}

size_t gct_mlpd_read_bulk(const struct gct_mlpd_bulk *bulk, struct gct_mlpd_source *source)
{
    const struct gct_mlpd_plan *plan = bulk->plan;
    struct gct_mlpd_decoder *in = &source->in;
    struct gct_mlpd_sink sink = sink_for(bulk, source->thread.id);
    /* Before this time, the source's events have consecutive entries and the same thread. */
    uint64_t until = MIN(bulk->before_time, MIN(bulk->unwanted_time, source->thread.until.time));
    if (gct_mlpd_at_call(in)) {
        if (!gct_mlpd_wants_group_of(plan, GCT_EV_method_enter))
            return gct_mlpd_skip_calls(in, bulk->before_time);
        if (bulk->batch->runs && gct_mlpd_has_kind(&plan->whole_groups, GCT_EV_method_enter))
            return pack_calls(in, until, sink, bulk->batch);
        return offer_all(bulk, gct_mlpd_take_calls(in, until, &sink), GCT_EV_method_enter);
    }
    if (gct_mlpd_at_object(in))
        return gct_mlpd_wants_group_of(plan, GCT_EV_snapshot_object)
                   ? offer_all(bulk, gct_mlpd_take_objects(in, until, &sink),
                               GCT_EV_snapshot_object)
                   : gct_mlpd_skip_objects(in, bulk->before_time);
    return 0;
}

size_t gct_mlpd_read_alternating_calls(const struct gct_mlpd_bulk *bulk,
                                       struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_sink sink = sink_for(bulk, 0);
    return offer_all(
        bulk, gct_mlpd_merge_take_calls(merge, MIN(bulk->before_time, bulk->unwanted_time), &sink),
        GCT_EV_method_enter);
}
