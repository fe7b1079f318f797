/* An event's entry is the number of events before it, wanted or not. The buffers that the filter
 * rules out are therefore kept in a merge of their own, which is only ever asked how many events it
 * has before a wanted one, and mostly knows that from the index. */
#include "format/mlpd/pass.h"

#include "format/mlpd/calls.h"
#include "format/mlpd/collections.h"
#include "format/mlpd/counters.h"
#include "format/mlpd/merge.h"
#include "format/mlpd/plan.h"
#include "format/mlpd/stacks.h"

#include <gctrail/record.h>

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
    pass->entry += gct_mlpd_merge_skip_to(&pass->unwanted, place);
    pass->unwanted_place = gct_mlpd_merge_place(&pass->unwanted);
}

static const struct gct_u64_list *copy_list(const struct gct_mlpd_list *list,
                                            struct gct_batch *batch)
{
    struct gct_u64_list *copy = g_malloc(sizeof *copy + list->count * sizeof *list->items);
    *copy = (struct gct_u64_list){(const uint64_t *)(copy + 1), list->count};
    memcpy(copy + 1, list->items, list->count * sizeof *list->items);
    g_ptr_array_add(batch->data, copy);
    return copy;
}

/* The buffer may be gone before the batch is. Texts are cut to what a .gct file can hold. */
static void copy_data(const struct gct_mlpd_pass *pass, const struct gct_event_type *type,
                      struct gct_event *event, struct gct_batch *batch)
{
    size_t room = GCT_MAX_EVENT_DATA;
    const struct gct_mlpd_list *list = pass->wanted.record.lists;
    for (unsigned i = 0; i < type->field_count; i++) {
        gct_value *value = &event->as.values[i];
        if (type->fields[i].type == GCT_FIELD_LIST) {
            value->list = copy_list(list++, batch);
        } else if (type->fields[i].type == GCT_FIELD_TEXT) {
            const char *text = value->text ? value->text : "";
            size_t length = strnlen(text, room);
            room -= length;
            g_ptr_array_add(batch->data, (void *)(value->text = g_strndup(text, length)));
        }
    }
}

/* The event is the next of the batch, with its kind and fields. Returns whether it stays there. */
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
        copy_data(pass, &schema->type, event, batch);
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
static void complete(struct gct_mlpd_pass *pass, const struct gct_mlpd_buffer *buffer,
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
        if (!record->has_object && pass->place.offset - buffer->offset < buffer->first_object_at &&
            event->as.exception_clause.obj != 0) {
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
        complete(pass, cursor->in.buffer, &batch->events[batch->count]);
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

static bool is_in_scope(const gct_filter *filter, const struct gct_event *event)
{
    return gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_filter_wants_context(filter, event->time_ns, event->thread);
}

static void offer_calls(struct gct_mlpd_pass *pass, struct gct_mlpd_cursor *cursor,
                        uint64_t before_time, struct gct_batch *batch)
{
    const gct_filter *filter = pass->plan.filter;
    if (!gct_mlpd_has_kind(&pass->plan.families, GCT_EV_method_enter)) {
        pass->entry += gct_mlpd_skip_calls(&cursor->in, before_time);
        return;
    }
    struct gct_event *events = batch->events + batch->count;
    before_time = MIN(before_time, MIN(pass->unwanted_place.time, cursor->thread.until.time));
    size_t count = gct_mlpd_take_calls(
        &cursor->in, before_time,
        &(struct gct_mlpd_call_sink){events, batch->capacity - batch->count, pass->entry,
                                     cursor->thread.id, pass->capture->origin});
    pass->entry += count;
    if (count > 0 && pass->plan.keeps_every_call && is_in_scope(filter, events) &&
        is_in_scope(filter, events + count - 1)) {
        batch->count += count;
        return;
    }
    for (const struct gct_event *event = events; event < events + count; event++)
        if (gct_filter_accepts(filter, &pass->capture->trace->schemas[event->kind], event))
            batch->events[batch->count++] = *event;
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
        if (gct_mlpd_at_call(&cursor->in))
            offer_calls(pass, cursor, limit.time, batch);
        if (!has_room(batch) || !gct_mlpd_merge_take(merge, cursor, limit))
            return;
        if (gct_mlpd_has_kind(&pass->plan.families, gct_mlpd_family(merge->record.event.kind)))
            offer_record(pass, cursor, batch);
        else
            pass->entry += merge->entries;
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
    struct gct_event *event = &batch->events[batch->count];
    event->kind = extra->kind;
    event->present = extra->present;
    memcpy(event->as.values, extra->values, sizeof extra->values);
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
    if (!gct_mlpd_precedes(next, GCT_MLPD_NEVER) || next.time > pass->plan.times.last ||
        pass->entry > pass->plan.filter->entries.last)
        pass->has_ended = true;
    else if (cursor)
        read_cursor(pass, cursor, limit, batch);
    else if (gct_mlpd_precedes(frame, extra))
        offer_frame(pass, frame, batch);
    else
        offer_extra(pass, batch);
}

/* Not at the rewind, since most of those are followed by another. */
static void begin(struct gct_mlpd_pass *pass)
{
    const struct gct_mlpd_capture *capture = pass->capture;
    gct_mlpd_make_plan(capture, pass->plan.filter, &pass->plan);
    pass->has_begun = true;
    pass->has_ended = !pass->plan.wants_any;
    pass->wanted.follows_methods = pass->plan.follows_methods;
    for (guint i = 0; i < capture->by_start->len; i++) {
        struct gct_mlpd_buffer *buffer = capture->by_start->pdata[i];
        bool is_wanted = gct_mlpd_wants_buffer(capture, &pass->plan, buffer);
        g_ptr_array_add(is_wanted ? pass->wanted.buffers : pass->unwanted.buffers, buffer);
    }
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
    pass->plan.filter = filter;
    pass->has_begun = false;
    pass->entry = pass->next_extra = pass->frames_defined = pass->items.left = 0;
}

struct gct_mlpd_pass *gct_mlpd_pass_new(const struct gct_mlpd_capture *capture)
{
    struct gct_mlpd_pass *pass = g_new0(struct gct_mlpd_pass, 1);
    pass->capture = capture;
    gct_mlpd_merge_init(&pass->wanted, capture);
    gct_mlpd_merge_init(&pass->unwanted, capture);
    return pass;
}

void gct_mlpd_pass_free(struct gct_mlpd_pass *pass)
{
    g_clear_pointer(&pass->counters, g_hash_table_unref);
    gct_mlpd_merge_clear(&pass->unwanted);
    gct_mlpd_merge_clear(&pass->wanted);
    g_free(pass);
}
