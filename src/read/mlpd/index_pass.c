/* Runs the index pass. Buffers can be decoded independently, so two threads share them. Each thread
 * writes only to its own indexer and to the buffers that it has taken. The result does not depend
 * on which thread took which buffer. */
#include "read/mlpd/index_pass.h"

#include "read/mlpd/calls.h"
#include "read/mlpd/joining.h"
#include "read/mlpd/mlpd.h"
#include "read/mlpd/objects.h"
#include "read/mlpd/parse.h"

#include <stdatomic.h>

#define MIN_BYTES_FOR_HELPER (1U << 20)
#define BUFFERS_AT_ONCE 2048U /* the buffers are joined after each such step */
#define TEXT_CHUNK_BYTES 65536

struct counter_name {
    struct gct_mlpd_derived_event derived;
    gct_value values[GCT_MAX_FIELDS];
};

struct indexer {
    struct gct_mlpd_capture *capture;
    _Atomic guint *next_buffer;
    GByteArray *bytes;
    GArray *notes; /* NULL if none are to be taken */
    GArray *counter_names;
    /* The names from this index on have not been followed by values yet. */
    guint unused_counter_names;
    GStringChunk *texts;
    uint16_t fields[GCT_BUILT_IN_LIMIT];
};

static void add_note(struct indexer *indexer, const struct gct_mlpd_buffer *buffer,
                     struct gct_mlpd_place place, const struct gct_event *event)
{
    struct gct_mlpd_note note = {place,
                                 event->kind,
                                 (uint32_t)(buffer - gct_mlpd_buffer_at(indexer->capture, 0)),
                                 event->as.values[0].u,
                                 {0}};
    if (event->kind == GCT_EV_collection_begin || event->kind == GCT_EV_collection_end)
        note.id = (uint64_t)event->as.collection_begin.generation;
    else if (event->kind == GCT_EV_class_load)
        note.value.text =
            g_string_chunk_insert_const(indexer->texts, event->as.class_load.name.text);
    else if (event->kind == GCT_EV_vtable_load)
        note.value.u = event->as.vtable_load.klass;
    else if (event->kind == GCT_EV_context_unload)
        note.value.u = event->as.context_unload.domain;
    g_array_append_val(indexer->notes, note);
}

static void add_counter_names(struct indexer *indexer, struct gct_mlpd_decoder in,
                              struct gct_mlpd_place place, const struct gct_mlpd_record *record)
{
    in.next = record->items;
    for (uint32_t i = 0; i < record->item_count; i++) {
        struct gct_event event;
        record->take_item(&in, record, &event);
        struct gct_counter_name_fields *fields = &event.as.counter_name;
        fields->name.text = g_string_chunk_insert_const(indexer->texts, fields->name.text);
        fields->section_name.text =
            g_string_chunk_insert_const(indexer->texts, fields->section_name.text);
        struct counter_name name = {
            .derived = {place, in.buffer->thread, event.kind, event.present, 0}};
        memcpy(name.values, event.as.values, sizeof name.values);
        g_array_append_val(indexer->counter_names, name);
    }
}

/* Mono takes the time for a counter's values before it logs the counter's name. So the name's time
 * is moved back to that of the values. */
static void keep_names_before_values(struct indexer *indexer, uint64_t time)
{
    GArray *names = indexer->counter_names;
    for (; indexer->unused_counter_names < names->len; indexer->unused_counter_names++) {
        struct gct_mlpd_place *place =
            &g_array_index(names, struct counter_name, indexer->unused_counter_names).derived.place;
        place->time = MIN(place->time, time);
    }
}

static void take_notes(struct indexer *indexer, const struct gct_mlpd_decoder *in,
                       struct gct_mlpd_place place, const struct gct_mlpd_record *record)
{
    switch (record->event.kind) {
    case GCT_EV_class_load:
    case GCT_EV_vtable_load:
    case GCT_EV_thread_register:
    case GCT_EV_thread_unregister:
    case GCT_EV_context_unload:
    case GCT_EV_world_stopped:
    case GCT_EV_world_restarting:
    case GCT_EV_collection_begin:
    case GCT_EV_collection_end:
    case GCT_EV_snapshot_begin:
    case GCT_EV_snapshot_end:
        add_note(indexer, in->buffer, place, &record->event);
        break;
    case GCT_EV_counter_name:
        add_counter_names(indexer, *in, place, record);
        break;
    case GCT_EV_counter_int:
        keep_names_before_values(indexer, place.time);
        break;
    default:
        break;
    }
}

static void add_fields(struct indexer *indexer, const struct gct_event *event)
{
    indexer->fields[event->kind] |= (uint16_t)(event->present | 1U << GCT_MAX_FIELDS);
}

static void note_fields(struct indexer *indexer, const struct gct_mlpd_decoder *after,
                        const struct gct_mlpd_record *record)
{
    if (record->has_head)
        add_fields(indexer, &record->event);
    if (record->item_count == 0)
        return;
    struct gct_mlpd_decoder in = *after;
    in.next = record->items;
    /* Only counters have items of several kinds. */
    uint32_t count = record->event.kind == GCT_EV_counter_int ? record->item_count : 1;
    for (struct gct_event item; count > 0; count--) {
        record->take_item(&in, record, &item);
        add_fields(indexer, &item);
    }
}

static void publish_fields(const struct indexer *indexer)
{
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        indexer->capture->fields[kind] |= indexer->fields[kind];
}

static void count_record(struct gct_mlpd_buffer *buffer, const struct gct_mlpd_record *record)
{
    buffer->steps_back |= record->time < buffer->last_time;
    buffer->first_time = MIN(buffer->first_time, record->time);
    buffer->last_time = MAX(buffer->last_time, record->time);
    gct_mlpd_add_kind(&buffer->kinds, gct_mlpd_kind_group(record->event.kind));
    buffer->has_stacks |= record->has_stack;
    if (record->event.kind == GCT_EV_alloc) {
        buffer->allocations++;
        buffer->has_allocation_stacks |= record->has_stack;
    }
}

/* Skips any calls or objects that come next. The record before them has the clock's time, so none
 * of them can be the first to step back in time. */
static void index_in_bulk(const struct indexer *indexer, struct gct_mlpd_buffer *buffer,
                          struct gct_mlpd_decoder *in, unsigned last_kind)
{
    if (gct_mlpd_at_call(in)) {
        size_t calls = gct_mlpd_skip_calls(in, UINT64_MAX);
        buffer->entries += (uint32_t)calls;
        if (calls > 0)
            gct_mlpd_add_kind(&buffer->kinds, GCT_EV_method_enter);
    } else if (last_kind == GCT_EV_snapshot_object && indexer->fields[GCT_EV_snapshot_object] &&
               indexer->fields[GCT_EV_snapshot_reference]) {
        /* The fields of objects and references are known already, so these need only be counted. */
        buffer->entries += (uint32_t)gct_mlpd_skip_objects(in, UINT64_MAX);
    }
    buffer->last_time = MAX(buffer->last_time, in->clock);
}

/* Returns false if the buffer breaks the format. */
static bool index_records(struct indexer *indexer, struct gct_mlpd_buffer *buffer)
{
    const struct gct_mlpd_capture *capture = indexer->capture;
    const uint8_t *bytes = indexer->bytes->data;
    struct gct_mlpd_decoder in = gct_mlpd_decoder_for(&capture->layout, buffer, bytes, false);
    struct gct_mlpd_record record;
    while (in.next < in.end) {
        uint32_t at = (uint32_t)(in.next - bytes);
        if (!gct_mlpd_take_record(&in, &record)) {
            /* If the file ends inside this record, the records before it are sound. */
            bool is_the_cut = buffer->is_cut && in.failure == GCT_MLPD_OVERRUN;
            buffer->length = is_the_cut ? at : buffer->length;
            return is_the_cut;
        }
        struct gct_mlpd_place place = {record.time, buffer->offset + at};
        if (indexer->notes)
            take_notes(indexer, &in, place, &record);
        buffer->entries += gct_mlpd_resolve_record(capture, &record, place.offset);
        count_record(buffer, &record);
        note_fields(indexer, &in, &record);
        if (record.time == in.clock)
            index_in_bulk(indexer, buffer, &in, record.event.kind);
    }
    return true;
}

/* Damaged bytes may decode as records for a while before the damage shows. So nothing of a damaged
 * buffer is kept. */
static void index_buffer(struct indexer *indexer, struct gct_mlpd_buffer *buffer)
{
    buffer->first_time = UINT64_MAX;
    buffer->last_time = buffer->entries = buffer->allocations = 0;
    buffer->steps_back = false;
    if (!gct_mlpd_read_bytes(indexer->capture->trace, buffer->offset, buffer->length,
                             indexer->bytes, &buffer->problem)) {
        buffer->is_lost = true;
    } else if (!index_records(indexer, buffer)) {
        gct_fail_at(&buffer->problem, GCT_ERR_BAD_BUFFER,
                    buffer->offset - GCT_MLPD_BUFFER_HEADER_BYTES);
        buffer->is_lost = true;
    }
}

static void *index_buffers(void *data)
{
    struct indexer *indexer = data;
    /* Relaxed order is enough, since the counter only hands out indexes. Joining the thread
     * publishes its results. */
    for (guint i = 0;
         (i = atomic_fetch_add_explicit(indexer->next_buffer, 1, memory_order_relaxed)) <
         indexer->capture->buffers->len;) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(indexer->capture, i);
        guint notes = indexer->notes->len;
        guint counter_names = indexer->unused_counter_names = indexer->counter_names->len;
        if (!buffer->is_lost)
            index_buffer(indexer, buffer);
        if (buffer->is_lost) {
            g_array_set_size(indexer->notes, notes);
            g_array_set_size(indexer->counter_names, counter_names);
        }
    }
    return NULL;
}

static struct indexer new_indexer(struct gct_mlpd_capture *capture, _Atomic guint *next_buffer)
{
    struct indexer indexer = {.capture = capture,
                              .next_buffer = next_buffer,
                              .bytes = g_byte_array_new(),
                              .notes = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_note)),
                              .counter_names =
                                  g_array_new(FALSE, FALSE, sizeof(struct counter_name)),
                              .texts = g_string_chunk_new(TEXT_CHUNK_BYTES)};
    g_ptr_array_add(capture->texts, indexer.texts);
    return indexer;
}

static void finish_indexer(struct indexer *indexer)
{
    for (guint i = 0; i < indexer->counter_names->len; i++) {
        const struct counter_name *name =
            &g_array_index(indexer->counter_names, struct counter_name, i);
        gct_mlpd_append_derived(indexer->capture, name->derived, name->values);
    }
    publish_fields(indexer);
    g_array_unref(indexer->counter_names);
    g_array_unref(indexer->notes);
    g_byte_array_unref(indexer->bytes);
}

static void report_problem(struct gct_mlpd_capture *capture, const struct gct_mlpd_buffer *buffer)
{
    if (buffer->problem.cause != GCT_OK)
        gct_damage_note(&capture->trace->damage, buffer->problem);
}

static uint64_t first_time_base(const struct gct_mlpd_capture *capture)
{
    for (guint i = 0; i < capture->buffers->len; i++)
        if (gct_mlpd_buffer_at(capture, i)->has_owner)
            return gct_mlpd_buffer_at(capture, i)->bases.time;
    return 0;
}

static void move_notes(struct indexer *indexer, const uint32_t *new_indexes, guint first,
                       GArray *notes)
{
    for (guint i = 0; i < indexer->notes->len; i++) {
        struct gct_mlpd_note note = g_array_index(indexer->notes, struct gct_mlpd_note, i);
        note.buffer = new_indexes[note.buffer - first];
        g_array_append_val(notes, note);
    }
    g_array_set_size(indexer->notes, 0);
}

static void index_from(guint first, struct indexer *own, struct indexer *helper, GArray *notes)
{
    struct gct_mlpd_capture *capture = own->capture;
    uint64_t file_bytes = capture->trace->input.size;
    *own->next_buffer = first;
    GThread *thread = file_bytes >= MIN_BYTES_FOR_HELPER
                          ? g_thread_try_new("gctrail-index", index_buffers, helper, NULL)
                          : NULL;
    index_buffers(own);
    if (thread)
        g_thread_join(thread);
    g_autofree uint32_t *new_indexes = gct_mlpd_join_buffers(capture->buffers, first, file_bytes);
    move_notes(own, new_indexes, first, notes);
    move_notes(helper, new_indexes, first, notes);
}

GArray *gct_mlpd_index_buffers(struct gct_mlpd_capture *capture)
{
    _Atomic guint next_buffer = 0;
    struct indexer own = new_indexer(capture, &next_buffer);
    struct indexer helper = new_indexer(capture, &next_buffer);
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_note));
    uint64_t offset = capture->layout.header_bytes;
    for (bool has_more = true; has_more;) {
        guint first = capture->buffers->len;
        has_more =
            gct_mlpd_find_buffers(capture->trace, &offset, BUFFERS_AT_ONCE, capture->buffers);
        capture->layout.first_time_base = first_time_base(capture);
        index_from(first, &own, &helper, notes);
    }
    finish_indexer(&own);
    finish_indexer(&helper);
    gct_mlpd_sort_by_place(notes);
    for (guint i = 0; i < capture->buffers->len; i++)
        report_problem(capture, gct_mlpd_buffer_at(capture, i));
    return notes;
}

void gct_mlpd_index_roots(struct gct_mlpd_capture *capture)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (guint i = 0; i < capture->buffers->len; i++) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        if (buffer->is_lost || !gct_mlpd_has_kind(&buffer->kinds, GCT_EV_snapshot_root) ||
            !gct_mlpd_overlaps_snapshot(capture, buffer))
            continue;
        struct indexer indexer = {.capture = capture, .bytes = bytes};
        index_buffer(&indexer, buffer);
        publish_fields(&indexer);
        report_problem(capture, buffer);
    }
}
