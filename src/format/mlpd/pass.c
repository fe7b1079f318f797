/* An event's entry is the number of events before it, wanted or not. The buffers that the filter
 * rules out are therefore kept in a merge of their own, which is only ever asked how many events it
 * has before a wanted one, and mostly knows that from the index. */
#include "format/mlpd/pass.h"

#include "format/mlpd/calls.h"
#include "format/mlpd/collections.h"
#include "format/mlpd/counters.h"
#include "format/mlpd/event_data.h"
#include "format/mlpd/merge.h"
#include "format/mlpd/plan.h"
#include "format/mlpd/runs.h"
#include "format/mlpd/stacks.h"

#define MAX_EVENTS_AT_ONCE 2U /* a birth and its sample */

/* The items of a record may take several batches. */
struct items {
    uint32_t left;
    struct gct_mlpd_decoder in;
    uint64_t reference_offset;
};

struct gct_mlpd_pass {
    const struct gct_mlpd_capture *capture;
    struct gct_mlpd_plan plan;
    bool has_begun;
    bool has_ended;
    uint64_t entry; /* of the next event, once `unwanted` has been skipped up to it */
    struct gct_mlpd_merge wanted;
    struct gct_mlpd_merge unwanted;
    struct gct_mlpd_place unwanted_place;
    uint32_t counted_ahead; /* events handed out that `unwanted` has yet to skip */
    GHashTable *in_both;    /* buffers */
    guint next_extra;
    uint32_t frames_defined;
    gct_mlpd_counters *counters;
    /* Of the events being made. */
    struct gct_mlpd_place place;
    uint64_t thread;
    struct items items;
};

static void go_to(struct gct_mlpd_pass *pass, struct gct_mlpd_place place)
{
    pass->place = place;
    if (!gct_mlpd_precedes(pass->unwanted_place, place))
        return;
    pass->entry += gct_mlpd_merge_skip_to(&pass->unwanted, place) - pass->counted_ahead;
    pass->counted_ahead = 0;
    pass->unwanted_place = gct_mlpd_merge_place(&pass->unwanted);
}

/* The event is the next of the batch, with its kind and fields. Returns whether it stays. */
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

static void offer_birth_sample(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    if (!pass->plan.wants_kind[GCT_EV_alloc_sample]) {
        pass->entry++;
        return;
    }
    const struct gct_mlpd_record *record = &pass->wanted.record;
    const struct gct_alloc_fields *birth = &record->event.as.alloc;
    struct gct_event *event = &batch->events[batch->count];
    event->kind = GCT_EV_alloc_sample;
    event->present = (GCT_MLPD_FIELD(alloc_sample, stack) << 1) - 1;
    event->as.alloc_sample = (struct gct_alloc_sample_fields){
        .obj = birth->obj, .vtable = birth->vtable, .size = birth->size, .weight = birth->size};
    if (offer(pass, batch))
        event->as.alloc_sample.stack = gct_mlpd_stack_of(pass->capture->stacks, record);
}

/* Fills in what the record cannot tell by itself. */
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
        /* It reads as the buffer's base, which may be the exception or stand for none. */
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

static void offer_record(struct gct_mlpd_pass *pass, struct gct_mlpd_cursor *cursor,
                         struct gct_batch *batch)
{
    const struct gct_mlpd_record *record = &pass->wanted.record;
    go_to(pass, cursor->place);
    if (!gct_mlpd_precedes(cursor->place, cursor->thread.until))
        cursor->thread = gct_mlpd_thread_at(pass->capture, cursor->in.buffer->thread, pass->place);
    pass->thread = cursor->thread.id;
    if (record->has_head) {
        batch->events[batch->count] = record->event;
        complete(pass, &cursor->in, &batch->events[batch->count]);
        offer(pass, batch);
    }
    if (record->event.kind == GCT_EV_alloc && pass->capture->samples_births)
        offer_birth_sample(pass, batch);
    if (record->item_count > 0) {
        pass->items = (struct items){.left = record->item_count, .in = cursor->in};
        pass->items.in.next = record->items;
        offer_items(pass, batch);
    }
}

static struct gct_mlpd_run run_until(const struct gct_mlpd_pass *pass, uint64_t before_time,
                                     struct gct_batch *batch)
{
    return (struct gct_mlpd_run){pass->capture, &pass->plan, batch,
                                 pass->entry,   before_time, pass->unwanted_place.time};
}

static bool has_room(const struct gct_batch *batch)
{
    return batch->count + MAX_EVENTS_AT_ONCE <= batch->capacity;
}

static void read_cursor(struct gct_mlpd_pass *pass, struct gct_mlpd_cursor *cursor,
                        struct gct_mlpd_place limit, struct gct_batch *batch)
{
    struct gct_mlpd_merge *merge = &pass->wanted;
    while (has_room(batch)) {
        struct gct_mlpd_run run = run_until(pass, limit.time, batch);
        pass->entry += gct_mlpd_read_run(&run, cursor);
        if (!has_room(batch) || !gct_mlpd_merge_take(merge, cursor, limit))
            return;
        if (gct_mlpd_wants_family_of(&pass->plan, merge->record.event.kind))
            offer_record(pass, cursor, batch);
        else
            pass->entry += merge->entries;
    }
}

/* For a buffer that is in both merges, and so can leave all counting to the other. */
static void search_cursor(struct gct_mlpd_pass *pass, struct gct_mlpd_cursor *cursor,
                          struct gct_mlpd_place limit, struct gct_batch *batch)
{
    struct gct_mlpd_merge *merge = &pass->wanted;
    while (has_room(batch)) {
        if (gct_mlpd_at_call(&cursor->in))
            gct_mlpd_skip_calls(&cursor->in, UINT64_MAX);
        if (!gct_mlpd_merge_take(merge, cursor, limit))
            return;
        if (gct_mlpd_wants_family_of(&pass->plan, merge->record.event.kind)) {
            offer_record(pass, cursor, batch);
            pass->counted_ahead = merge->entries;
        }
    }
}

static struct gct_mlpd_place next_extra_place(const struct gct_mlpd_pass *pass)
{
    const GArray *extras = pass->capture->extras;
    return pass->next_extra < extras->len
               ? g_array_index(extras, struct gct_mlpd_extra, pass->next_extra).place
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

static void offer_extra(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    const struct gct_mlpd_extra *extra =
        &g_array_index(pass->capture->extras, struct gct_mlpd_extra, pass->next_extra++);
    if (!pass->plan.wants_kind[extra->kind]) {
        pass->entry++;
        return;
    }
    go_to(pass, extra->place);
    pass->thread = gct_mlpd_thread_at(pass->capture, extra->thread, extra->place).id;
    gct_mlpd_read_extra(pass->capture, extra, &batch->events[batch->count]);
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
    go_to(pass, place);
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
    struct gct_mlpd_place extra = next_extra_place(pass);
    struct gct_mlpd_place frame = next_frame_place(pass);
    struct gct_mlpd_place limit = gct_mlpd_earlier(extra, frame);
    struct gct_mlpd_cursor *cursor = gct_mlpd_merge_lead(&pass->wanted, &limit);
    struct gct_mlpd_place next = cursor ? cursor->place : limit;
    bool may_alternate = cursor && gct_mlpd_wants_family_of(&pass->plan, GCT_EV_method_enter);
    if (!gct_mlpd_precedes(next, GCT_MLPD_NEVER) || next.time > pass->plan.times.last ||
        pass->entry > pass->plan.filter->entries.last)
        pass->has_ended = true;
    else if (cursor && g_hash_table_contains(pass->in_both, cursor->in.buffer))
        search_cursor(pass, cursor, limit, batch);
    else if (cursor)
        read_cursor(pass, cursor, limit, batch);
    else if (gct_mlpd_precedes(frame, extra))
        offer_frame(pass, frame, batch);
    else
        offer_extra(pass, batch);
    if (may_alternate) {
        struct gct_mlpd_run run = run_until(pass, MIN(extra.time, frame.time), batch);
        pass->entry += gct_mlpd_read_turns(&run, &pass->wanted);
    }
}

/* Not at the rewind, since most of those are followed by another. */
static void begin(struct gct_mlpd_pass *pass)
{
    const struct gct_mlpd_capture *capture = pass->capture;
    gct_mlpd_make_plan(capture, pass->plan.filter, &pass->plan);
    pass->has_begun = true;
    pass->has_ended = !pass->plan.wants_any;
    pass->wanted.follows_methods = pass->plan.follows_methods;
    gct_mlpd_choose_buffers(capture, &pass->plan, pass->wanted.buffers, pass->unwanted.buffers,
                            pass->in_both);
    pass->unwanted_place = gct_mlpd_merge_place(&pass->unwanted);
    pass->counters = gct_mlpd_counters_new(capture);
}

void gct_mlpd_pass_read(struct gct_mlpd_pass *pass, struct gct_batch *batch)
{
    if (!pass->has_begun)
        begin(pass);
    offer_items(pass, batch);
    while (!pass->has_ended && has_room(batch))
        step(pass, batch);
}

void gct_mlpd_pass_rewind(struct gct_mlpd_pass *pass, const gct_filter *filter)
{
    gct_mlpd_merge_empty(&pass->wanted);
    gct_mlpd_merge_empty(&pass->unwanted);
    g_clear_pointer(&pass->counters, g_hash_table_unref);
    g_hash_table_remove_all(pass->in_both);
    pass->plan.filter = filter;
    pass->has_begun = false;
    pass->entry = pass->counted_ahead = pass->next_extra = pass->frames_defined = pass->items.left =
        0;
}

struct gct_mlpd_pass *gct_mlpd_pass_new(const struct gct_mlpd_capture *capture)
{
    struct gct_mlpd_pass *pass = g_new0(struct gct_mlpd_pass, 1);
    pass->capture = capture;
    pass->in_both = g_hash_table_new(NULL, NULL);
    gct_mlpd_merge_init(&pass->wanted, capture);
    gct_mlpd_merge_init(&pass->unwanted, capture);
    return pass;
}

void gct_mlpd_pass_free(struct gct_mlpd_pass *pass)
{
    g_clear_pointer(&pass->counters, g_hash_table_unref);
    g_hash_table_unref(pass->in_both);
    gct_mlpd_merge_clear(&pass->unwanted);
    gct_mlpd_merge_clear(&pass->wanted);
    g_free(pass);
}
