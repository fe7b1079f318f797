/* The public reader: it picks the format, and holds what all formats share. */
#include "event/vocabulary.h"
#include "format/archive.h"
#include "format/gct/header.h"
#include "format/mlpd/header.h"
#include "format/probe.h"
#include "format/read_ahead.h"
#include "format/sgen/detect.h"
#include "format/sgen/header.h"

#include <errno.h>
#include <string.h>

#define HEAD_BYTES 4096
#define BATCH_EVENTS 256 /* 24 KiB, to stay in the first-level cache */

struct gct_reader {
    struct gct_trace trace;
    const struct gct_format *format;
    void *state;
    gct_filter *everything;
    struct gct_read_ahead *ahead; /* NULL unless it hurries */
    double ahead_progress;
    uint64_t reached_ns;
    GPtrArray *batch_data;
    struct gct_event events[BATCH_EVENTS];
};

/* Most SGen files have nothing to be known by, so that format comes last. */
static const struct gct_format *format_of(const uint8_t *head, size_t length)
{
    if (gct_mlpd_recognises(head, length))
        return &gct_mlpd_format;
    return length > 0 && gct_header_recognises(head, length) ? &gct_native_format
                                                             : &gct_sgen_format;
}

static bool open_format(gct_reader *reader, struct gct_error *error)
{
    struct gct_trace *trace = &reader->trace;
    uint8_t head[HEAD_BYTES];
    size_t length = gct_input_read(&trace->input, head, sizeof head, 0);
    if (gct_trace_bytes(trace) == 0) {
        *error = trace->damage.count > 0 ? trace->damage.places[0]
                                         : (struct gct_error){GCT_ERR_EMPTY, 0, 0};
        return false;
    }
    reader->format = format_of(head, length);
    bool is_sgen = reader->format == &gct_sgen_format;
    const char *archive = is_sgen ? gct_describe_archive(head, length) : NULL;
    if (archive)
        return gct_trace_refuse(trace, GCT_ERR_NOT_A_TRACE, archive, error);
    if (!is_sgen && gct_reader_property(reader, GCT_PIECES_KEY)) {
        /* Not pieces, but the traces of processes whose ids are in their names. */
        return gct_fail_os(error, GCT_ERR_IO, ENOENT);
    }
    if (is_sgen || gct_input_complete(&trace->input, error))
        reader->state = reader->format->open(trace, error);
    return reader->state != NULL;
}

static gct_reader *new_reader(void)
{
    gct_reader *reader = g_new0(gct_reader, 1);
    struct gct_trace *trace = &reader->trace;
    trace->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        gct_built_in_schema(kind, &trace->schemas[kind]);
    reader->everything = gct_filter_new();
    reader->batch_data = g_ptr_array_new_with_free_func(g_free);
    return reader;
}

gct_reader *gct_reader_open_sized(const char *path, const struct gct_read_options *options,
                                  size_t options_size, struct gct_error *error)
{
    gct_reader *reader = new_reader();
    struct gct_trace *trace = &reader->trace;
    if (options)
        memcpy(&trace->options, options, MIN(options_size, sizeof *options));

    *error = (struct gct_error){GCT_OK, 0, 0};
    if (!gct_trace_open_input(trace, path, error) || !open_format(reader, error)) {
        gct_reader_close(reader);
        return NULL;
    }
    *error = (struct gct_error){GCT_OK, 0, 0};
    trace->info.file_bytes = gct_trace_bytes(trace);
    gct_reader_rewind(reader, NULL);
    return reader;
}

gct_reader *gct_reader_open(const char *path, struct gct_error *error)
{
    return gct_reader_open_with(path, NULL, error);
}

/* The reader gives a doubtful file the benefit of the doubt, since the user has called it a trace.
 * Here nobody has, and an export may by chance begin like a damaged 32-bit trace. */
static bool is_surely_sgen(struct gct_trace *trace, const uint8_t *head, size_t length)
{
    if (!memchr(head, 0, length))
        return false;
    if (gct_sgen_looks_like_header(head, length))
        return true;
    struct gct_sgen_variant any;
    gct_sgen_parse_wish(NULL, NULL, &any);
    struct gct_sgen_findings findings = gct_sgen_detect(trace, any, any.dialect);
    g_array_unref(findings.variants);
    return findings.is_surely_trace;
}

static enum gct_file_kind kind_of(struct gct_trace *trace)
{
    uint8_t head[HEAD_BYTES];
    size_t length = gct_input_read(&trace->input, head, sizeof head, 0);
    if (length == 0)
        return trace->damage.count > 0 ? GCT_FILE_MAY_HOLD_TRACE : GCT_FILE_IS_OTHER;
    if (format_of(head, length) != &gct_sgen_format)
        return GCT_FILE_IS_TRACE;
    if (gct_describe_archive(head, length))
        return GCT_FILE_MAY_HOLD_TRACE;
    return is_surely_sgen(trace, head, length) ? GCT_FILE_IS_TRACE : GCT_FILE_IS_OTHER;
}

enum gct_file_kind gct_probe_file(const char *path)
{
    gct_reader *reader = new_reader();
    struct gct_error error;
    enum gct_file_kind kind = gct_trace_open_input(&reader->trace, path, &error)
                                  ? kind_of(&reader->trace)
                                  : GCT_FILE_MAY_HOLD_TRACE;
    gct_reader_close(reader);
    return kind;
}

struct gct_trace *gct_reader_trace(gct_reader *reader)
{
    return &reader->trace;
}

void *gct_reader_state(gct_reader *reader, const struct gct_format *format)
{
    return reader->format == format ? reader->state : NULL;
}

void gct_reader_close(gct_reader *reader)
{
    if (!reader)
        return;
    g_clear_pointer(&reader->ahead, gct_read_ahead_stop);
    if (reader->state)
        reader->format->close(reader->state);
    gct_trace_close_input(&reader->trace);
    g_ptr_array_unref(reader->batch_data);
    gct_filter_free(reader->everything);
    g_hash_table_unref(reader->trace.properties);
    g_free(reader);
}

const struct gct_trace_info *gct_reader_info(const gct_reader *reader)
{
    return &reader->trace.info;
}

const char *gct_reader_property(const gct_reader *reader, const char *key)
{
    return g_hash_table_lookup(reader->trace.properties, key);
}

const struct gct_event_type *gct_reader_event_type(const gct_reader *reader, unsigned kind)
{
    return kind < GCT_KIND_LIMIT && gct_schema_exists(&reader->trace.schemas[kind])
               ? &reader->trace.schemas[kind].type
               : NULL;
}

void gct_reader_hurry(gct_reader *reader, enum gct_calls_as calls_as)
{
    if (reader->format->reads_ahead && !reader->ahead)
        reader->ahead = gct_read_ahead_start(reader->format, reader->state, calls_as);
}

size_t gct_reader_next(gct_reader *reader, const struct gct_event **events)
{
    g_ptr_array_set_size(reader->batch_data, 0);
    struct gct_batch batch = {
        .events = reader->events, .capacity = BATCH_EVENTS, .data = reader->batch_data};
    if (reader->ahead)
        batch = *gct_read_ahead_next(reader->ahead);
    else
        reader->format->read(reader->state, &batch);
    if (batch.count > 0)
        reader->reached_ns = batch.events[0].time_ns;
    reader->ahead_progress = batch.progress;
    *events = batch.events;
    return batch.count;
}

double gct_reader_progress(const gct_reader *reader)
{
    if (reader->format->progress)
        return reader->ahead ? reader->ahead_progress : reader->format->progress(reader->state);
    const struct gct_trace_info *info = &reader->trace.info;
    uint64_t time_ns = CLAMP(reader->reached_ns, info->start_ns, info->end_ns);
    return (double)(time_ns - info->start_ns) / ((double)(info->end_ns - info->start_ns) + 1);
}

void gct_reader_rewind(gct_reader *reader, const gct_filter *filter)
{
    g_clear_pointer(&reader->ahead, gct_read_ahead_stop);
    reader->format->rewind(reader->state, filter ? filter : reader->everything);
}

size_t gct_reader_damage_count(const gct_reader *reader)
{
    return reader->trace.damage.count;
}

const struct gct_error *gct_reader_damage(const gct_reader *reader, size_t index)
{
    return index < reader->trace.damage.count ? &reader->trace.damage.places[index] : NULL;
}

bool gct_filter_passes(const gct_filter *filter, const gct_reader *reader,
                       const struct gct_event *event)
{
    return gct_filter_accepts(filter, &reader->trace.schemas[event->kind], event);
}
