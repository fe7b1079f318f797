/* The public reader. It is an open trace and one cursor of its own, which gct_reader_next uses. */
#include "read/cursor.h"
#include "read/probe.h"

#include <string.h>

struct gct_reader {
    struct gct_trace trace;
    const gct_filter *filter;
    gct_read_cursor *cursor; /* NULL until the first batch after a rewind is read */
    /* The caller gets copies of the damage, since a thread that reads ahead may change the list. */
    struct gct_error *damage_copies;
};

static bool open_format(struct gct_trace *trace, struct gct_error *error)
{
    const struct gct_format *format = trace->format = gct_probe_format(trace, error);
    if (!format)
        return false;
    trace->input.is_sparse = format->is_sparse;
    if (format->reads_streams || gct_input_complete(&trace->input, error))
        trace->file = format->open(trace, error);
    return trace->file != NULL;
}

static gct_reader *open_reader(const char *path, const struct gct_read_options *options,
                               size_t options_size, enum gct_reading reading,
                               struct gct_error *error)
{
    gct_reader *reader = g_new0(gct_reader, 1);
    struct gct_trace *trace = &reader->trace;
    trace->reading = reading;
    if (options)
        memcpy(&trace->options, options, MIN(options_size, sizeof *options));

    *error = (struct gct_error){GCT_OK, 0, 0};
    if (!gct_trace_open(trace, path, error) || !open_format(trace, error)) {
        gct_reader_close(reader);
        return NULL;
    }
    *error = (struct gct_error){GCT_OK, 0, 0};
    trace->info.file_bytes = gct_trace_bytes(trace);
    reader->damage_copies = g_new(struct gct_error, GCT_MAX_DAMAGE);
    return reader;
}

gct_reader *gct_reader_open_sized(const char *path, const struct gct_read_options *options,
                                  size_t options_size, struct gct_error *error)
{
    return open_reader(path, options, options_size, GCT_READING_THOROUGH, error);
}

gct_reader *gct_reader_open_for(enum gct_reading reading, const char *path,
                                const struct gct_read_options *options, struct gct_error *error)
{
    return open_reader(path, options, sizeof *options, reading, error);
}

gct_reader *gct_reader_open(const char *path, struct gct_error *error)
{
    return gct_reader_open_with(path, NULL, error);
}

void gct_reader_close(gct_reader *reader)
{
    if (!reader)
        return;
    g_clear_pointer(&reader->cursor, gct_cursor_close);
    if (reader->trace.file)
        reader->trace.format->close(reader->trace.file);
    gct_trace_close(&reader->trace);
    g_free(reader->damage_copies);
    g_free(reader);
}

struct gct_trace *gct_reader_trace(gct_reader *reader)
{
    return &reader->trace;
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

size_t gct_reader_next(gct_reader *reader, const struct gct_event **events)
{
    if (!reader->cursor)
        reader->cursor = gct_cursor_open(reader, reader->filter, 0);
    const struct gct_batch *batch = gct_cursor_next(reader->cursor);
    *events = batch->events;
    return batch->count;
}

double gct_reader_progress(const gct_reader *reader)
{
    return reader->cursor ? gct_cursor_progress(reader->cursor) : 0;
}

void gct_reader_rewind(gct_reader *reader, const gct_filter *filter)
{
    g_clear_pointer(&reader->cursor, gct_cursor_close);
    reader->filter = filter;
}

size_t gct_reader_damage_count(const gct_reader *reader)
{
    return gct_damage_count(&reader->trace.damage);
}

const struct gct_error *gct_reader_damage(const gct_reader *reader, size_t index)
{
    if (index >= gct_reader_damage_count(reader))
        return NULL;
    gct_damage_get(&reader->trace.damage, index, &reader->damage_copies[index]);
    return &reader->damage_copies[index];
}

bool gct_filter_passes(const gct_filter *filter, const gct_reader *reader,
                       const struct gct_event *event)
{
    return gct_filter_accepts(filter, &reader->trace.schemas[event->kind], event);
}
