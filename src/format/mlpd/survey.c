/* Buffers decode alone, so two threads share them out. Each writes only its own surveyor and the
 * buffers that it has taken, and the result does not depend on who took which. */
#include "format/mlpd/survey.h"

#include "format/mlpd/calls.h"
#include "format/mlpd/joining.h"
#include "format/mlpd/mlpd.h"
#include "format/mlpd/objects.h"

#include <stdatomic.h>

#define MIN_BYTES_FOR_HELPER (1U << 20)
#define BUFFERS_AT_ONCE 2048U /* and then they are joined */
#define TEXT_CHUNK_BYTES 65536

struct counter_name {
    struct gct_mlpd_extra extra;
    gct_value values[GCT_MAX_FIELDS];
};

struct surveyor {
    struct gct_mlpd_capture *capture;
    _Atomic guint *next_buffer;
    GByteArray *bytes;
    GArray *notes; /* NULL if none are to be taken */
    GArray *counter_names;
    guint unused_counter_names; /* those from here on precede no values yet */
    GStringChunk *texts;
    uint16_t fields[GCT_BUILT_IN_LIMIT];
};

static void add_note(struct surveyor *surveyor, const struct gct_mlpd_buffer *buffer,
                     struct gct_mlpd_place place, const struct gct_event *event)
{
    struct gct_mlpd_note note = {place,
                                 event->kind,
                                 (uint32_t)(buffer - gct_mlpd_buffer_at(surveyor->capture, 0)),
                                 event->as.values[0].u,
                                 {0}};
    if (event->kind == GCT_EV_collection_begin || event->kind == GCT_EV_collection_end)
        note.id = (uint64_t)event->as.collection_begin.generation;
    else if (event->kind == GCT_EV_class_load)
        note.value.text =
            g_string_chunk_insert_const(surveyor->texts, event->as.class_load.name.text);
    else if (event->kind == GCT_EV_vtable_load)
        note.value.u = event->as.vtable_load.klass;
    else if (event->kind == GCT_EV_context_unload)
        note.value.u = event->as.context_unload.domain;
    g_array_append_val(surveyor->notes, note);
}

static void add_counter_names(struct surveyor *surveyor, struct gct_mlpd_decoder in,
                              struct gct_mlpd_place place, const struct gct_mlpd_record *record)
{
    in.next = record->items;
    for (uint32_t i = 0; i < record->item_count; i++) {
        struct gct_event event;
        record->take_item(&in, record, &event);
        struct gct_counter_name_fields *fields = &event.as.counter_name;
        fields->name.text = g_string_chunk_insert_const(surveyor->texts, fields->name.text);
        fields->section_name.text =
            g_string_chunk_insert_const(surveyor->texts, fields->section_name.text);
        struct counter_name name = {
            .extra = {place, in.buffer->thread, event.kind, event.present, 0}};
        memcpy(name.values, event.as.values, sizeof name.values);
        g_array_append_val(surveyor->counter_names, name);
    }
}

/* Mono reads the clock for the values before it logs the names. */
static void keep_names_before_values(struct surveyor *surveyor, uint64_t time)
{
    GArray *names = surveyor->counter_names;
    for (; surveyor->unused_counter_names < names->len; surveyor->unused_counter_names++) {
        struct gct_mlpd_place *place =
            &g_array_index(names, struct counter_name, surveyor->unused_counter_names).extra.place;
        place->time = MIN(place->time, time);
    }
}

static void take_notes(struct surveyor *surveyor, const struct gct_mlpd_decoder *in,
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
        add_note(surveyor, in->buffer, place, &record->event);
        break;
    case GCT_EV_counter_name:
        add_counter_names(surveyor, *in, place, record);
        break;
    case GCT_EV_counter_int:
        keep_names_before_values(surveyor, place.time);
        break;
    default:
        break;
    }
}

static void add_fields(struct surveyor *surveyor, const struct gct_event *event)
{
    surveyor->fields[event->kind] |= (uint16_t)(event->present | 1U << GCT_MAX_FIELDS);
}

static void note_fields(struct surveyor *surveyor, const struct gct_mlpd_decoder *after,
                        const struct gct_mlpd_record *record)
{
    if (record->has_head)
        add_fields(surveyor, &record->event);
    if (record->item_count == 0)
        return;
    struct gct_mlpd_decoder in = *after;
    in.next = record->items;
    /* Only counters have items of several kinds. */
    uint32_t count = record->event.kind == GCT_EV_counter_int ? record->item_count : 1;
    for (struct gct_event item; count > 0; count--) {
        record->take_item(&in, record, &item);
        add_fields(surveyor, &item);
    }
}

static void publish_fields(const struct surveyor *surveyor)
{
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        surveyor->capture->fields[kind] |= surveyor->fields[kind];
}

static void count_record(struct gct_mlpd_buffer *buffer, const struct gct_mlpd_record *record)
{
    buffer->steps_back |= record->time < buffer->last_time;
    buffer->first_time = MIN(buffer->first_time, record->time);
    buffer->last_time = MAX(buffer->last_time, record->time);
    gct_mlpd_add_kind(&buffer->kinds, gct_mlpd_family(record->event.kind));
    buffer->has_stacks |= record->has_stack;
    if (record->event.kind == GCT_EV_alloc) {
        buffer->births++;
        buffer->has_birth_stacks |= record->has_stack;
    }
}

/* Steps over the calls or objects that follow a record at the clock's time, and so cannot be the
 * first to step back. */
static void survey_run(const struct surveyor *surveyor, struct gct_mlpd_buffer *buffer,
                       struct gct_mlpd_decoder *in, unsigned last_kind)
{
    if (gct_mlpd_at_call(in)) {
        size_t calls = gct_mlpd_skip_calls(in, UINT64_MAX);
        buffer->entries += (uint32_t)calls;
        if (calls > 0)
            gct_mlpd_add_kind(&buffer->kinds, GCT_EV_method_enter);
    } else if (last_kind == GCT_EV_snapshot_object && surveyor->fields[GCT_EV_snapshot_object] &&
               surveyor->fields[GCT_EV_snapshot_reference]) {
        /* There is nothing else to learn from them. */
        buffer->entries += (uint32_t)gct_mlpd_skip_objects(in, UINT64_MAX);
    }
    buffer->last_time = MAX(buffer->last_time, in->clock);
}

/* False if the buffer breaks the format. */
static bool survey_records(struct surveyor *surveyor, struct gct_mlpd_buffer *buffer)
{
    const struct gct_mlpd_capture *capture = surveyor->capture;
    const uint8_t *bytes = surveyor->bytes->data;
    struct gct_mlpd_decoder in = gct_mlpd_decoder_for(&capture->layout, buffer, bytes, false);
    struct gct_mlpd_record record;
    while (in.next < in.end) {
        uint32_t at = (uint32_t)(in.next - bytes);
        if (!gct_mlpd_take_record(&in, &record)) {
            /* What precedes a cut is sound. */
            bool is_the_cut = buffer->is_cut && in.failure == GCT_MLPD_OVERRUN;
            buffer->length = is_the_cut ? at : buffer->length;
            return is_the_cut;
        }
        struct gct_mlpd_place place = {record.time, buffer->offset + at};
        if (surveyor->notes)
            take_notes(surveyor, &in, place, &record);
        buffer->entries += gct_mlpd_settle(capture, &record, place.offset);
        count_record(buffer, &record);
        note_fields(surveyor, &in, &record);
        if (record.time == in.clock)
            survey_run(surveyor, buffer, &in, record.event.kind);
    }
    return true;
}

/* Bad bytes may decode as events for a while before they show, so none of the buffer is kept. */
static void survey_buffer(struct surveyor *surveyor, struct gct_mlpd_buffer *buffer)
{
    buffer->first_time = UINT64_MAX;
    buffer->last_time = buffer->entries = buffer->births = 0;
    buffer->steps_back = false;
    if (!gct_mlpd_read_bytes(surveyor->capture->trace, buffer->offset, buffer->length,
                             surveyor->bytes, &buffer->problem)) {
        buffer->is_lost = true;
    } else if (!survey_records(surveyor, buffer)) {
        gct_fail_at(&buffer->problem, GCT_ERR_BAD_BUFFER,
                    buffer->offset - GCT_MLPD_BUFFER_HEADER_BYTES);
        buffer->is_lost = true;
    }
}

static void *survey_buffers(void *data)
{
    struct surveyor *surveyor = data;
    /* Relaxed, since it only shares out indexes. The join publishes the results. */
    for (guint i = 0;
         (i = atomic_fetch_add_explicit(surveyor->next_buffer, 1, memory_order_relaxed)) <
         surveyor->capture->buffers->len;) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(surveyor->capture, i);
        guint notes = surveyor->notes->len;
        guint counter_names = surveyor->unused_counter_names = surveyor->counter_names->len;
        if (!buffer->is_lost)
            survey_buffer(surveyor, buffer);
        if (buffer->is_lost) {
            g_array_set_size(surveyor->notes, notes);
            g_array_set_size(surveyor->counter_names, counter_names);
        }
    }
    return NULL;
}

static struct surveyor new_surveyor(struct gct_mlpd_capture *capture, _Atomic guint *next_buffer)
{
    struct surveyor surveyor = {.capture = capture,
                                .next_buffer = next_buffer,
                                .bytes = g_byte_array_new(),
                                .notes = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_note)),
                                .counter_names =
                                    g_array_new(FALSE, FALSE, sizeof(struct counter_name)),
                                .texts = g_string_chunk_new(TEXT_CHUNK_BYTES)};
    g_ptr_array_add(capture->texts, surveyor.texts);
    return surveyor;
}

static void finish_surveyor(struct surveyor *surveyor)
{
    for (guint i = 0; i < surveyor->counter_names->len; i++) {
        const struct counter_name *name =
            &g_array_index(surveyor->counter_names, struct counter_name, i);
        gct_mlpd_append_extra(surveyor->capture, name->extra, name->values);
    }
    publish_fields(surveyor);
    g_array_unref(surveyor->counter_names);
    g_array_unref(surveyor->notes);
    g_byte_array_unref(surveyor->bytes);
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

static void hand_in_notes(struct surveyor *surveyor, const uint32_t *new_indexes, guint first,
                          GArray *notes)
{
    for (guint i = 0; i < surveyor->notes->len; i++) {
        struct gct_mlpd_note note = g_array_index(surveyor->notes, struct gct_mlpd_note, i);
        note.buffer = new_indexes[note.buffer - first];
        g_array_append_val(notes, note);
    }
    g_array_set_size(surveyor->notes, 0);
}

static void survey_from(guint first, struct surveyor *own, struct surveyor *helper, GArray *notes)
{
    struct gct_mlpd_capture *capture = own->capture;
    uint64_t file_bytes = capture->trace->input.size;
    *own->next_buffer = first;
    GThread *thread = file_bytes >= MIN_BYTES_FOR_HELPER
                          ? g_thread_try_new("gctrail-survey", survey_buffers, helper, NULL)
                          : NULL;
    survey_buffers(own);
    if (thread)
        g_thread_join(thread);
    g_autofree uint32_t *new_indexes = gct_mlpd_join_buffers(capture->buffers, first, file_bytes);
    hand_in_notes(own, new_indexes, first, notes);
    hand_in_notes(helper, new_indexes, first, notes);
}

GArray *gct_mlpd_survey(struct gct_mlpd_capture *capture)
{
    _Atomic guint next_buffer = 0;
    struct surveyor own = new_surveyor(capture, &next_buffer);
    struct surveyor helper = new_surveyor(capture, &next_buffer);
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_note));
    uint64_t offset = capture->layout.header_bytes;
    for (bool has_more = true; has_more;) {
        guint first = capture->buffers->len;
        has_more =
            gct_mlpd_find_buffers(capture->trace, &offset, BUFFERS_AT_ONCE, capture->buffers);
        capture->layout.first_time_base = first_time_base(capture);
        survey_from(first, &own, &helper, notes);
    }
    finish_surveyor(&own);
    finish_surveyor(&helper);
    gct_mlpd_sort_by_place(notes);
    for (guint i = 0; i < capture->buffers->len; i++)
        report_problem(capture, gct_mlpd_buffer_at(capture, i));
    return notes;
}

void gct_mlpd_survey_again(struct gct_mlpd_capture *capture, struct gct_mlpd_buffer *buffer)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct surveyor surveyor = {.capture = capture, .bytes = bytes};
    survey_buffer(&surveyor, buffer);
    publish_fields(&surveyor);
    report_problem(capture, buffer);
}
