#include "format/mlpd/capture.h"

#include "format/mlpd/collections.h"
#include "format/mlpd/gaps.h"
#include "format/mlpd/mlpd.h"
#include "format/mlpd/stacks.h"
#include "format/mlpd/survey.h"
#include "format/mlpd/threads.h"
#include "format/mlpd/types.h"

void gct_mlpd_append_extra(struct gct_mlpd_capture *capture, struct gct_mlpd_extra extra,
                           const gct_value *values)
{
    extra.first_value = capture->extra_values->len;
    for (unsigned i = 0; extra.present >> i != 0; i++)
        g_array_append_val(capture->extra_values, values[i]);
    g_array_append_val(capture->extras, extra);
}

void gct_mlpd_read_extra(const struct gct_mlpd_capture *capture, const struct gct_mlpd_extra *extra,
                         struct gct_event *event)
{
    event->kind = extra->kind;
    event->present = extra->present;
    memset(&event->as, 0, sizeof event->as);
    for (unsigned i = 0; extra->present >> i != 0; i++)
        event->as.values[i] =
            g_array_index(capture->extra_values, gct_value, extra->first_value + i);
}

void gct_mlpd_add_extra(struct gct_mlpd_capture *capture, const struct gct_mlpd_note *note,
                        unsigned kind, const gct_value *values, unsigned count)
{
    struct gct_mlpd_extra extra = {.place = note->place,
                                   .thread = gct_mlpd_buffer_at(capture, note->buffer)->thread,
                                   .kind = (uint16_t)kind,
                                   .present = (uint16_t)((1U << count) - 1)};
    gct_mlpd_append_extra(capture, extra, values);
}

void gct_mlpd_visit_records(const struct gct_mlpd_capture *capture,
                            const struct gct_mlpd_buffer *buffer, gct_mlpd_visitor *visit,
                            void *context)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct gct_error error;
    if (!gct_mlpd_read_bytes(capture->trace, buffer->offset, buffer->length, bytes, &error)) {
        gct_damage_note(&capture->trace->damage, error);
        return;
    }
    struct gct_mlpd_decoder in = gct_mlpd_decoder_for(&capture->layout, buffer, bytes->data, true);
    struct gct_mlpd_record record;
    for (const uint8_t *start = in.next; start < in.end && gct_mlpd_take_record(&in, &record);
         start = in.next)
        visit(context, &record, (size_t)(in.next - start));
}

static int compare_starts(const void *left, const void *right)
{
    struct gct_mlpd_place a = gct_mlpd_buffer_start(*(const struct gct_mlpd_buffer *const *)left);
    struct gct_mlpd_place b = gct_mlpd_buffer_start(*(const struct gct_mlpd_buffer *const *)right);
    return gct_mlpd_precedes(b, a) - gct_mlpd_precedes(a, b);
}

/* Returns the kinds that the buffers hold. */
static struct gct_mlpd_kinds sum_up_buffers(struct gct_mlpd_capture *capture)
{
    struct gct_mlpd_kinds kinds = {0};
    uint64_t last_time = capture->origin = capture->layout.first_time_base;
    for (guint i = 0; i < capture->buffers->len; i++) {
        const struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        if (buffer->is_lost)
            continue;
        capture->origin = MIN(capture->origin, buffer->first_time);
        last_time = MAX(last_time, buffer->last_time);
        capture->samples_births |= buffer->has_birth_stacks;
        capture->trace->info.block_bytes += GCT_MLPD_BUFFER_HEADER_BYTES + buffer->length;
        gct_mlpd_add_kinds(&kinds, &buffer->kinds);
    }
    capture->trace->info.end_ns = last_time - capture->origin;
    return kinds;
}

static void order_buffers(struct gct_mlpd_capture *capture)
{
    for (guint i = 0; i < capture->buffers->len; i++) {
        struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        buffer->entries += capture->samples_births ? buffer->births : 0;
        if (!buffer->is_lost && buffer->entries > 0)
            g_ptr_array_add(capture->by_start, buffer);
    }
    g_ptr_array_sort(capture->by_start, compare_starts);
}

/* There is no end marker, but Mono unloads the root domain's first context only as it shuts down.
 */
static enum gct_ending find_ending(const struct gct_trace *trace, const GArray *notes)
{
    if (trace->damage.count > 0)
        return GCT_ENDING_UNKNOWN;
    for (guint i = notes->len; i-- > 0;) {
        const struct gct_mlpd_note *note = &g_array_index(notes, struct gct_mlpd_note, i);
        if (note->kind == GCT_EV_context_unload && note->id == 0 && note->value.u == 0)
            return GCT_ENDING_CLOSED;
    }
    return GCT_ENDING_KILLED;
}

/* The profiler logs all births or none, and likewise moves. But damage loses some, and so does a
 * kill, which leaves each thread's last buffer unwritten. */
static void promise(struct gct_mlpd_capture *capture, const struct gct_mlpd_kinds *kinds,
                    unsigned kind)
{
    if (capture->trace->info.ending != GCT_ENDING_CLOSED || !gct_mlpd_has_kind(kinds, kind))
        return;
    struct gct_mlpd_extra extra = {.place = {capture->origin, 0},
                                   .kind = GCT_EV_promise,
                                   .present = GCT_MLPD_FIELD(promise, kind),
                                   .first_value = capture->extra_values->len};
    gct_value name = {.text = capture->trace->schemas[kind].type.name};
    g_array_append_val(capture->extra_values, name);
    g_array_prepend_val(capture->extras, extra);
}

static void declare(struct gct_trace *trace, unsigned kind, unsigned fields)
{
    struct gct_event_type *type = &trace->schemas[kind].type;
    type->in_trace = true;
    type->fields_in_trace |= fields & ((1U << type->field_count) - 1);
}

static void describe_kinds(const struct gct_mlpd_capture *capture,
                           const struct gct_mlpd_kinds *kinds)
{
    struct gct_trace *trace = capture->trace;
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++) {
        unsigned family = gct_mlpd_family(kind);
        if (!gct_mlpd_has_kind(kinds, family))
            continue;
        if (capture->fields[kind] != 0)
            declare(trace, kind, capture->fields[kind]);
        /* The survey steps over calls, and a pass adds the samples and indexes. */
        if (family == GCT_EV_method_enter ||
            (kind == GCT_EV_alloc_sample && capture->samples_births))
            declare(trace, kind, UINT_MAX);
        else if (kind == GCT_EV_collection_begin || kind == GCT_EV_collection_end)
            declare(trace, kind, GCT_MLPD_FIELD(collection_begin, index));
    }
    for (guint i = 0; i < capture->extras->len; i++) {
        const struct gct_mlpd_extra *extra =
            &g_array_index(capture->extras, struct gct_mlpd_extra, i);
        declare(trace, extra->kind, extra->present);
    }
    if (gct_mlpd_frame_count(capture->stacks) > 0)
        declare(trace, GCT_EV_stack_frame, UINT_MAX);
}

static void describe_recording(const struct gct_mlpd_capture *capture,
                               const struct gct_mlpd_kinds *kinds)
{
    struct gct_trace *trace = capture->trace;
    trace->info.format = "mlpd";
    trace->info.version = capture->layout.version;
    gct_trace_set_property(trace, "runtime", g_strdup("Mono"));
    gct_trace_set_property(trace, "level",
                           g_strdup(gct_mlpd_has_kind(kinds, GCT_EV_alloc) ? "objects" : "gc"));
    if (capture->samples_births)
        gct_trace_set_property(trace, "stacks", g_strdup("all"));
    gct_mlpd_set_number(trace, GCT_MLPD_ORIGIN_KEY, capture->origin);
    gct_mlpd_set_number(trace, GCT_MLPD_FIRST_BUFFER_KEY,
                        capture->layout.first_time_base - capture->origin);
}

struct gct_mlpd_capture *gct_mlpd_open_capture(struct gct_trace *trace, struct gct_error *error)
{
    struct gct_mlpd_layout layout;
    if (!gct_mlpd_read_header(trace, &layout, error))
        return NULL;
    struct gct_mlpd_capture *capture = g_new0(struct gct_mlpd_capture, 1);
    capture->trace = trace;
    capture->layout = layout;
    capture->buffers = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_buffer));
    capture->by_start = g_ptr_array_new();
    capture->extras = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_extra));
    capture->extra_values = g_array_new(FALSE, FALSE, sizeof(gct_value));
    capture->texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_string_chunk_free);

    g_autoptr(GArray) notes = gct_mlpd_survey(capture);
    gct_mlpd_find_collections(capture, notes);
    gct_mlpd_find_threads(capture, notes);
    gct_mlpd_name_types(capture, notes);
    struct gct_mlpd_kinds kinds = sum_up_buffers(capture);
    order_buffers(capture);
    gct_mlpd_mark_gaps(capture);
    capture->stacks = gct_mlpd_find_stacks(capture);
    trace->info.ending = find_ending(trace, notes);
    promise(capture, &kinds, GCT_EV_copy);
    promise(capture, &kinds, GCT_EV_alloc);
    gct_mlpd_sort_by_place(capture->extras);
    describe_kinds(capture, &kinds);
    describe_recording(capture, &kinds);
    return capture;
}

void gct_mlpd_close_capture(struct gct_mlpd_capture *capture)
{
    gct_mlpd_free_stacks(capture->stacks);
    g_hash_table_unref(capture->reused_threads);
    g_array_unref(capture->shots);
    for (size_t generation = 0; generation < GCT_MLPD_GENERATIONS; generation++)
        g_array_unref(capture->collections[generation]);
    g_ptr_array_unref(capture->texts);
    g_array_unref(capture->extra_values);
    g_array_unref(capture->extras);
    g_ptr_array_unref(capture->by_start);
    g_array_unref(capture->buffers);
    g_free(capture);
}
