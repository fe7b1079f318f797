/* The entry points of the MLPD format, in which Mono's log profiler writes. Opening a capture runs
 * the index pass, works out the derived events, and describes the trace. capture.h explains the
 * design. */
#include "read/format.h"
#include "read/mlpd/collections.h"
#include "read/mlpd/gaps.h"
#include "read/mlpd/index_pass.h"
#include "read/mlpd/mlpd.h"
#include "read/mlpd/pass.h"
#include "read/mlpd/stacks.h"
#include "read/mlpd/threads.h"
#include "read/mlpd/types.h"

static int compare_starts(const void *left, const void *right)
{
    struct gct_mlpd_place a = gct_mlpd_buffer_start(*(const struct gct_mlpd_buffer *const *)left);
    struct gct_mlpd_place b = gct_mlpd_buffer_start(*(const struct gct_mlpd_buffer *const *)right);
    return gct_mlpd_precedes(b, a) - gct_mlpd_precedes(a, b);
}

/* Sets the origin, the length and the size of the trace. Returns the kind groups that the buffers
 * hold. */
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
        capture->samples_allocations |= buffer->has_allocation_stacks;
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
        buffer->entries += capture->samples_allocations ? buffer->allocations : 0;
        if (!buffer->is_lost && buffer->entries > 0)
            g_ptr_array_add(capture->by_start, buffer);
    }
    g_ptr_array_sort(capture->by_start, compare_starts);
}

/* A capture has no end marker. But Mono unloads the first context of the root domain only when it
 * shuts down. */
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

/* Derives a `promise` that the trace has every event of this kind. The profiler logs either all
 * allocations or none, and likewise moves. But damage loses some, and so does a kill, which leaves
 * each thread's last buffer unwritten. */
static void add_promise(struct gct_mlpd_capture *capture, const struct gct_mlpd_kinds *kinds,
                        unsigned kind)
{
    if (capture->trace->info.ending != GCT_ENDING_CLOSED || !gct_mlpd_has_kind(kinds, kind))
        return;
    struct gct_mlpd_derived_event derived = {.place = {capture->origin, 0},
                                             .kind = GCT_EV_promise,
                                             .present = GCT_MLPD_FIELD(promise, kind),
                                             .first_value = capture->derived_values->len};
    gct_value name = {.text = capture->trace->schemas[kind].type.name};
    g_array_append_val(capture->derived_values, name);
    g_array_prepend_val(capture->derived_events, derived);
}

static void describe_kinds(const struct gct_mlpd_capture *capture,
                           const struct gct_mlpd_kinds *kinds)
{
    struct gct_trace *trace = capture->trace;
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++) {
        unsigned group = gct_mlpd_kind_group(kind);
        if (!gct_mlpd_has_kind(kinds, group))
            continue;
        if (capture->fields[kind] != 0)
            gct_trace_declare(trace, kind, capture->fields[kind]);
        /* The index pass sees none of these fields: it skips calls, and only a later pass adds the
         * samples and the indexes of collections. */
        if (group == GCT_EV_method_enter ||
            (kind == GCT_EV_alloc_sample && capture->samples_allocations))
            gct_trace_declare(trace, kind, UINT_MAX);
        else if (kind == GCT_EV_collection_begin || kind == GCT_EV_collection_end)
            gct_trace_declare(trace, kind, GCT_MLPD_FIELD(collection_begin, index));
    }
    for (guint i = 0; i < capture->derived_events->len; i++) {
        const struct gct_mlpd_derived_event *derived =
            &g_array_index(capture->derived_events, struct gct_mlpd_derived_event, i);
        gct_trace_declare(trace, derived->kind, derived->present);
    }
    if (gct_mlpd_frame_count(capture->stacks) > 0)
        gct_trace_declare(trace, GCT_EV_stack_frame, UINT_MAX);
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
    if (capture->samples_allocations)
        gct_trace_set_property(trace, "stacks", g_strdup("all"));
    gct_mlpd_set_number(trace, GCT_MLPD_ORIGIN_KEY, capture->origin);
    gct_mlpd_set_number(trace, GCT_MLPD_FIRST_BUFFER_KEY,
                        capture->layout.first_time_base - capture->origin);
}

static void *open_capture(struct gct_trace *trace, struct gct_error *error)
{
    struct gct_mlpd_layout layout;
    if (!gct_mlpd_read_header(trace, &layout, error))
        return NULL;
    struct gct_mlpd_capture *capture = g_new0(struct gct_mlpd_capture, 1);
    capture->trace = trace;
    capture->layout = layout;
    capture->buffers = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_buffer));
    capture->by_start = g_ptr_array_new();
    capture->derived_events = g_array_new(FALSE, FALSE, sizeof(struct gct_mlpd_derived_event));
    capture->derived_values = g_array_new(FALSE, FALSE, sizeof(gct_value));
    capture->texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_string_chunk_free);

    g_autoptr(GArray) notes = gct_mlpd_index_buffers(capture);
    gct_mlpd_find_collections(capture, notes);
    gct_mlpd_index_roots(capture);
    gct_mlpd_find_threads(capture, notes);
    gct_mlpd_name_types(capture, notes);
    struct gct_mlpd_kinds kinds = sum_up_buffers(capture);
    order_buffers(capture);
    gct_mlpd_mark_gaps(capture);
    capture->stacks = gct_mlpd_find_stacks(capture);
    trace->info.ending = find_ending(trace, notes);
    add_promise(capture, &kinds, GCT_EV_copy);
    add_promise(capture, &kinds, GCT_EV_alloc);
    gct_mlpd_sort_by_place(capture->derived_events);
    describe_kinds(capture, &kinds);
    describe_recording(capture, &kinds);
    return capture;
}

static void close_capture(void *state)
{
    struct gct_mlpd_capture *capture = state;
    gct_mlpd_free_stacks(capture->stacks);
    g_hash_table_unref(capture->reused_threads);
    g_array_unref(capture->snapshots);
    for (size_t generation = 0; generation < GCT_MLPD_GENERATIONS; generation++)
        g_array_unref(capture->collections[generation]);
    g_ptr_array_unref(capture->texts);
    g_array_unref(capture->derived_values);
    g_array_unref(capture->derived_events);
    g_ptr_array_unref(capture->by_start);
    g_array_unref(capture->buffers);
    g_free(capture);
}

const struct gct_format gct_mlpd_format = {.probe = gct_mlpd_recognises,
                                           .open = open_capture,
                                           .close = close_capture,
                                           .begin_pass = gct_mlpd_begin_pass,
                                           .read = gct_mlpd_read,
                                           .free_pass = gct_mlpd_free_pass,
                                           .packs_calls = true};

static void add_size(void *context, const struct gct_mlpd_record *record, size_t length)
{
    struct gct_mlpd_statistics *statistics = context;
    if (record->tag == GCT_MLPD_HEADER_TAG) {
        statistics->buffers++;
        return;
    }
    struct gct_mlpd_tag_sizes *sizes = &statistics->tags[record->tag];
    sizes->least_bytes = sizes->count++ == 0 ? length : MIN(sizes->least_bytes, length);
    sizes->most_bytes = MAX(sizes->most_bytes, length);
    sizes->total_bytes += length;
}

bool gct_mlpd_read_statistics(gct_reader *reader, struct gct_mlpd_statistics *statistics)
{
    const struct gct_trace *trace = gct_reader_trace(reader);
    const struct gct_mlpd_capture *capture = trace->format == &gct_mlpd_format ? trace->file : NULL;
    *statistics = (struct gct_mlpd_statistics){0};
    for (guint i = 0; capture && i < capture->buffers->len; i++) {
        const struct gct_mlpd_buffer *buffer = gct_mlpd_buffer_at(capture, i);
        if (buffer->is_lost)
            continue;
        statistics->buffers++;
        gct_mlpd_visit_records(capture, buffer, add_size, statistics);
    }
    return capture != NULL;
}
