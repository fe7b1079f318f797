/* Merges the wanted records with the derived events and the definitions of stack frames. Each event
 * is built at the end of the batch and then offered to the filter, which decides whether it stays.
 *
 * An event's entry is the number of events before it, whether those are wanted or not. The buffers
 * that the filter rules out are therefore kept in a second merge, `unwanted`. That merge is only
 * asked how many events it has before a wanted one, and it can usually tell from the index. */
#include "read/mlpd/pass.h"

#include "read/mlpd/bulk.h"
#include "read/mlpd/calls.h"
#include "read/mlpd/collections.h"
#include "read/mlpd/counters.h"
#include "read/mlpd/event_data.h"
#include "read/mlpd/merge.h"
#include "read/mlpd/plan.h"
#include "read/mlpd/stacks.h"

#define MAX_EVENTS_AT_ONCE 2U /* an allocation and its sample */

/* The remaining items of the current record, which may fill several batches. */
struct items {
    uint32_t left;
    struct gct_mlpd_decoder in;
    uint64_t reference_offset;
};

struct gct_mlpd_pass {
    const struct gct_mlpd_capture *capture;
    struct gct_mlpd_plan plan;
    bool has_ended;
    uint64_t entry; /* of the next event, once `unwanted` has been skipped up to it */
    struct gct_mlpd_merge wanted;
    struct gct_mlpd_merge unwanted;
    struct gct_mlpd_place unwanted_place;
    /* Events that have their entries, but that `unwanted` has yet to skip. */
    uint32_t counted_ahead;
    GHashTable *in_both; /* the set of buffers that are in both merges */
    guint next_derived;
    uint32_t frames_defined;
    gct_mlpd_counters *counters;
    /* The remaining members describe the events that are being built. */
    struct gct_mlpd_place place;
    uint64_t thread;
    struct items items;
};

static void advance_to(struct gct_mlpd_pass *pass, struct gct_mlpd_place place)
{
    pass->place = place;
    if (!gct_mlpd_precedes(pass->unwanted_place, place))
        return;
    pass->entry += gct_mlpd_merge_skip_to(&pass->unwanted, place) - pass->counted_ahead;
    pass->counted_ahead = 0;
    pass->unwanted_place = gct_mlpd_merge_place(&pass->unwanted);
}

/* Completes the event at the end of the batch, which has its kind and fields, and gives it the next
 * entry. Returns whether the filter passes it. */
static inline bool offer(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    struct gct_event *event = &batch->events[batch->count];
    const struct gct_schema *schema = &pass->capture->trace->schemas[event->kind];
    event->entry = pass->entry++;
    event->time_ns = pass->place.time - pass->capture->origin;
    event->thread = pass->thread;
    event->worker = event->flags = 0;
    if (!pass->plan.wants_kind[event->kind] ||
        !gct_filter_accepts(pass->plan.filter, schema, event))
        return false;
    if (schema->has_data)
        gct_mlpd_keep_data(&schema->type, pass->wanted.record.lists, event, batch);
    batch->count++;
    return true;
}

static void offer_items(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    struct items *items = &pass->items;
    for (; items->left > 0 && batch->count < batch->capacity; items->left--) {
        struct gct_event *event = &batch->events[batch->count];
        pass->wanted.record.take_item(&items->in, &pass->wanted.record, event);
        if (event->kind == GCT_EV_snapshot_reference)
            event->as.snapshot_reference.offset = items->reference_offset +=
                event->as.snapshot_reference.offset;
        else if (event->kind == GCT_EV_counter_int || event->kind == GCT_EV_counter_uint)
            gct_mlpd_add_up_counter(pass->counters, items->in.layout, event);
        offer(pass, batch);
    }
}

static void offer_allocation_sample(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    if (!pass->plan.wants_kind[GCT_EV_alloc_sample]) {
        pass->entry++;
        return;
    }
    const struct gct_mlpd_record *record = &pass->wanted.record;
    const struct gct_alloc_fields *allocation = &record->event.as.alloc;
    struct gct_event *event = &batch->events[batch->count];
    event->kind = GCT_EV_alloc_sample;
    event->present = (GCT_MLPD_FIELD(alloc_sample, stack) << 1) - 1;
    event->as.alloc_sample = (struct gct_alloc_sample_fields){.obj = allocation->obj,
                                                              .vtable = allocation->vtable,
                                                              .size = allocation->size,
                                                              .weight = allocation->size};
    if (offer(pass, batch))
        event->as.alloc_sample.stack = gct_mlpd_stack_of(pass->capture->stacks, record);
}

/* Fills in the fields that depend on more than the record itself. */
static void complete(struct gct_mlpd_pass *pass, const struct gct_mlpd_decoder *in,
                     struct gct_event *event)
{
    const struct gct_mlpd_capture *capture = pass->capture;
    const struct gct_mlpd_record *record = &pass->wanted.record;
    switch (event->kind) {
    case GCT_EV_collection_begin:
    case GCT_EV_collection_end:
        gct_mlpd_set_collection_index(capture, pass->place, event);
        break;
    case GCT_EV_thread_name:
        event->as.thread_name.thread =
            gct_mlpd_thread_at(capture, event->as.thread_name.thread, pass->place).id;
        break;
    case GCT_EV_cpu_sample:
        pass->thread = gct_mlpd_thread_at(capture, event->thread, pass->place).id;
        break;
    case GCT_EV_exception_clause:
        /* The object reads as the buffer's base. That may be the exception, but it may also stand
         * for null. */
        if (!in->has_met_object && event->as.exception_clause.obj != 0) {
            event->as.exception_clause.obj = 0;
            event->present &= (uint16_t)~GCT_MLPD_FIELD(exception_clause, obj);
        }
        break;
    case GCT_EV_handle_created:
        event->as.handle_created.stack = gct_mlpd_stack_of(capture->stacks, record);
        break;
    case GCT_EV_handle_freed:
        event->as.handle_freed.stack = gct_mlpd_stack_of(capture->stacks, record);
        break;
    case GCT_EV_exception_throw:
    case GCT_EV_monitor_contended:
    case GCT_EV_monitor_acquired:
    case GCT_EV_monitor_failed:
        event->as.exception_throw.stack = gct_mlpd_stack_of(capture->stacks, record);
        break;
    default:
        break;
    }
}

static void offer_record(struct gct_mlpd_pass *pass, struct gct_mlpd_source *source,
                         struct gct_batch *batch)
{
    const struct gct_mlpd_record *record = &pass->wanted.record;
    advance_to(pass, source->place);
    if (!gct_mlpd_precedes(source->place, source->thread.until))
        source->thread = gct_mlpd_thread_at(pass->capture, source->in.buffer->thread, pass->place);
    pass->thread = source->thread.id;
    if (record->has_head) {
        batch->events[batch->count] = record->event;
        complete(pass, &source->in, &batch->events[batch->count]);
        offer(pass, batch);
    }
    if (record->event.kind == GCT_EV_alloc && pass->capture->samples_allocations)
        offer_allocation_sample(pass, batch);
    if (record->item_count > 0) {
        pass->items = (struct items){.left = record->item_count, .in = source->in};
        pass->items.in.next = record->items;
        offer_items(pass, batch);
    }
}

static struct gct_mlpd_bulk bulk_until(const struct gct_mlpd_pass *pass, uint64_t before_time,
                                       struct gct_batch *batch)
{
    return (struct gct_mlpd_bulk){pass->capture, &pass->plan, batch,
                                  pass->entry,   before_time, pass->unwanted_place.time};
}

static bool has_space(const struct gct_batch *batch)
{
    return batch->count + MAX_EVENTS_AT_ONCE <= batch->capacity;
}

static void read_source(struct gct_mlpd_pass *pass, struct gct_mlpd_source *source,
                        struct gct_mlpd_place limit, struct gct_batch *batch)
{
    struct gct_mlpd_merge *merge = &pass->wanted;
    while (has_space(batch)) {
        struct gct_mlpd_bulk bulk = bulk_until(pass, limit.time, batch);
        pass->entry += gct_mlpd_read_bulk(&bulk, source);
        if (!has_space(batch) || !gct_mlpd_merge_take(merge, source, limit))
            return;
        if (gct_mlpd_wants_group_of(&pass->plan, merge->record.event.kind))
            offer_record(pass, source, batch);
        else
            pass->entry += merge->entries;
    }
}

/* Reads from a buffer that is in both merges. Its unwanted records need no counting here, because
 * `unwanted` counts them. */
static void search_source(struct gct_mlpd_pass *pass, struct gct_mlpd_source *source,
                          struct gct_mlpd_place limit, struct gct_batch *batch)
{
    struct gct_mlpd_merge *merge = &pass->wanted;
    while (has_space(batch)) {
        if (gct_mlpd_at_call(&source->in))
            gct_mlpd_skip_calls(&source->in, UINT64_MAX);
        if (!gct_mlpd_merge_take(merge, source, limit))
            return;
        if (gct_mlpd_wants_group_of(&pass->plan, merge->record.event.kind)) {
            offer_record(pass, source, batch);
            pass->counted_ahead = merge->entries;
        }
    }
}

static struct gct_mlpd_place next_derived_place(const struct gct_mlpd_pass *pass)
{
    const GArray *derived_events = pass->capture->derived_events;
    return pass->next_derived < derived_events->len
               ? g_array_index(derived_events, struct gct_mlpd_derived_event, pass->next_derived)
                     .place
               : GCT_MLPD_NEVER;
}

static struct gct_mlpd_place next_frame_place(const struct gct_mlpd_pass *pass)
{
    const struct gct_mlpd_stacks *stacks = pass->capture->stacks;
    return pass->frames_defined < gct_mlpd_frame_count(stacks)
               ? (struct gct_mlpd_place){gct_mlpd_frame_at(stacks, pass->frames_defined + 1)
                                             ->first_time,
                                         0}
               : GCT_MLPD_NEVER;
}

static void offer_derived(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    const struct gct_mlpd_derived_event *derived = &g_array_index(
        pass->capture->derived_events, struct gct_mlpd_derived_event, pass->next_derived++);
    if (!pass->plan.wants_kind[derived->kind]) {
        pass->entry++;
        return;
    }
    advance_to(pass, derived->place);
    pass->thread = gct_mlpd_thread_at(pass->capture, derived->thread, derived->place).id;
    gct_mlpd_read_derived(pass->capture, derived, &batch->events[batch->count]);
    offer(pass, batch);
}

static void offer_frame(struct gct_mlpd_pass *pass, struct gct_mlpd_place place,
                        struct gct_batch *batch)
{
    uint32_t id = ++pass->frames_defined;
    if (!pass->plan.wants_kind[GCT_EV_stack_frame]) {
        pass->entry++;
        return;
    }
    advance_to(pass, place);
    pass->thread = 0;
    const struct gct_mlpd_frame *frame = gct_mlpd_frame_at(pass->capture->stacks, id);
    struct gct_event *event = &batch->events[batch->count];
    event->kind = GCT_EV_stack_frame;
    event->present = (GCT_MLPD_FIELD(stack_frame, method) << 1) - 1;
    event->as.stack_frame = (struct gct_stack_frame_fields){id, frame->caller, frame->method};
    offer(pass, batch);
}

static void step(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    struct gct_mlpd_place derived = next_derived_place(pass);
    struct gct_mlpd_place frame = next_frame_place(pass);
    struct gct_mlpd_place limit = gct_mlpd_earlier(derived, frame);
    struct gct_mlpd_source *source = gct_mlpd_merge_lead(&pass->wanted, &limit);
    struct gct_mlpd_place next = source ? source->place : limit;
    bool may_alternate = source && gct_mlpd_wants_group_of(&pass->plan, GCT_EV_method_enter);
    if (!gct_mlpd_precedes(next, GCT_MLPD_NEVER) || next.time > pass->plan.times.last ||
        pass->entry > pass->plan.filter->entries.last)
        pass->has_ended = true;
    else if (source && g_hash_table_contains(pass->in_both, source->in.buffer))
        search_source(pass, source, limit, batch);
    else if (source)
        read_source(pass, source, limit, batch);
    else if (gct_mlpd_precedes(frame, derived))
        offer_frame(pass, frame, batch);
    else
        offer_derived(pass, batch);
    if (may_alternate) {
        struct gct_mlpd_bulk bulk = bulk_until(pass, MIN(derived.time, frame.time), batch);
        pass->entry += gct_mlpd_read_alternating_calls(&bulk, &pass->wanted);
    }
}

void *gct_mlpd_begin_pass(void *file_state, const gct_filter *filter)
{
    const struct gct_mlpd_capture *capture = file_state;
    struct gct_mlpd_pass *pass = g_new0(struct gct_mlpd_pass, 1);
    pass->capture = capture;
    pass->in_both = g_hash_table_new(NULL, NULL);
    gct_mlpd_merge_init(&pass->wanted, capture);
    gct_mlpd_merge_init(&pass->unwanted, capture);
    gct_mlpd_make_plan(capture, filter, &pass->plan);
    pass->has_ended = !pass->plan.wants_any;
    pass->wanted.follows_methods = pass->plan.follows_methods;
    gct_mlpd_choose_buffers(capture, &pass->plan, pass->wanted.buffers, pass->unwanted.buffers,
                            pass->in_both);
    pass->unwanted_place = gct_mlpd_merge_place(&pass->unwanted);
    pass->counters = gct_mlpd_counters_new(capture);
    return pass;
}

void gct_mlpd_read(void *state, struct gct_batch *batch)
{
    struct gct_mlpd_pass *pass = state;
    offer_items(pass, batch);
    while (!pass->has_ended && has_space(batch))
        step(pass, batch);
}

void gct_mlpd_free_pass(void *state)
{
    struct gct_mlpd_pass *pass = state;
    g_hash_table_unref(pass->counters);
    g_hash_table_unref(pass->in_both);
    gct_mlpd_merge_clear(&pass->unwanted);
    gct_mlpd_merge_clear(&pass->wanted);
    g_free(pass);
}
