#include "format/mlpd/runs.h"

#include "format/mlpd/objects.h"

static bool is_in_ranges(const gct_filter *filter, const struct gct_event *event)
{
    return gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_range_overlaps(filter->times, event->time_ns, event->time_ns);
}

static struct gct_mlpd_sink sink_for(const struct gct_mlpd_run *run, uint64_t thread)
{
    return (struct gct_mlpd_sink){.events = run->batch->events + run->batch->count,
                                  .room = run->batch->capacity - run->batch->count,
                                  .entry = run->entry,
                                  .thread = thread,
                                  .origin = run->capture->origin};
}

/* They are the next `count` events of the batch, and of one family. */
static size_t offer_all(const struct gct_mlpd_run *run, size_t count, unsigned family)
{
    const gct_filter *filter = run->plan->filter;
    struct gct_batch *batch = run->batch;
    const struct gct_event *events = batch->events + batch->count;
    if (count > 0 && gct_mlpd_has_kind(&run->plan->whole_families, family) &&
        is_in_ranges(filter, events) && is_in_ranges(filter, events + count - 1)) {
        batch->count += count;
        return count;
    }
    for (const struct gct_event *event = events; event < events + count; event++)
        if (gct_filter_accepts(filter, &run->capture->trace->schemas[event->kind], event))
            batch->events[batch->count++] = *event;
    return count;
}

static size_t pack_calls(struct gct_mlpd_decoder *in, uint64_t before_time,
                         struct gct_mlpd_sink sink, struct gct_batch *batch)
{
    sink.packed = batch->calls;
    sink.room = batch->call_room;
    size_t count = gct_mlpd_take_calls(in, before_time, &sink);
    if (count == 0)
        return 0;
    struct gct_event *event = &batch->events[batch->count++];
    event->entry = sink.entry;
    event->thread = sink.thread;
    gct_set_call_run(event, (struct gct_call_run){batch->calls, count});
    batch->calls += count;
    batch->call_room -= count;
    if (batch->call_room == 0)
        batch->capacity = batch->count;
    return count;
}

size_t gct_mlpd_read_run(const struct gct_mlpd_run *run, struct gct_mlpd_cursor *cursor)
{
    const struct gct_mlpd_plan *plan = run->plan;
    struct gct_mlpd_decoder *in = &cursor->in;
    struct gct_mlpd_sink sink = sink_for(run, cursor->thread.id);
    /* Before this, the cursor's events have consecutive entries and one thread. */
    uint64_t until = MIN(run->before_time, MIN(run->unwanted_time, cursor->thread.until.time));
    if (gct_mlpd_at_call(in)) {
        if (!gct_mlpd_wants_family_of(plan, GCT_EV_method_enter))
            return gct_mlpd_skip_calls(in, run->before_time);
        if (run->batch->calls && gct_mlpd_has_kind(&plan->whole_families, GCT_EV_method_enter) &&
            gct_filter_is_unbounded(plan->filter))
            return pack_calls(in, until, sink, run->batch);
        return offer_all(run, gct_mlpd_take_calls(in, until, &sink), GCT_EV_method_enter);
    }
    if (gct_mlpd_at_object(in))
        return gct_mlpd_wants_family_of(plan, GCT_EV_snapshot_object)
                   ? offer_all(run, gct_mlpd_take_objects(in, until, &sink), GCT_EV_snapshot_object)
                   : gct_mlpd_skip_objects(in, run->before_time);
    if (gct_mlpd_at_moves(in) && gct_mlpd_wants_family_of(plan, GCT_EV_copy))
        return offer_all(run, gct_mlpd_take_copies(in, until, &sink), GCT_EV_copy);
    return 0;
}

size_t gct_mlpd_read_turns(const struct gct_mlpd_run *run, struct gct_mlpd_merge *merge)
{
    struct gct_mlpd_sink sink = sink_for(run, 0);
    return offer_all(
        run, gct_mlpd_merge_take_calls(merge, MIN(run->before_time, run->unwanted_time), &sink),
        GCT_EV_method_enter);
}
