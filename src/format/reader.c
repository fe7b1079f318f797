/* The public reader: it picks the format, and holds what all formats share. */
#include "event/vocabulary.h"
#include "format/trace.h"

#define BATCH_EVENTS 256 /* 24 KiB, to stay in the first-level cache */

struct gct_reader {
    struct gct_trace trace;
    const struct gct_format *format;
    void *state;
    gct_filter *everything;
    GPtrArray *batch_data;
    struct gct_event events[BATCH_EVENTS];
};

gct_reader *gct_reader_open(const char *path, struct gct_error *error)
{
    gct_reader *reader = g_new0(gct_reader, 1);
    struct gct_trace *trace = &reader->trace;
    trace->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned kind = 0; kind < GCT_BUILT_IN_LIMIT; kind++)
        gct_built_in_schema(kind, &trace->schemas[kind]);
    reader->format = &gct_native_format;
    reader->everything = gct_filter_new();
    reader->batch_data = g_ptr_array_new_with_free_func(g_free);

    *error = (struct gct_error){GCT_OK, 0, 0};
    if (gct_input_open(&trace->input, path, reader->format->recognises, &trace->damage, error))
        reader->state = reader->format->open(trace, error);
    if (!reader->state) {
        gct_reader_close(reader);
        return NULL;
    }
    trace->info.file_bytes = trace->input.size;
    gct_reader_rewind(reader, NULL);
    return reader;
}

void gct_reader_close(gct_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->format->close(reader->state);
    gct_input_close(&reader->trace.input);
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

size_t gct_reader_next(gct_reader *reader, const struct gct_event **events)
{
    g_ptr_array_set_size(reader->batch_data, 0);
    struct gct_batch batch = {reader->events, 0, BATCH_EVENTS, reader->batch_data};
    reader->format->read(reader->state, &batch);
    *events = reader->events;
    return batch.count;
}

void gct_reader_rewind(gct_reader *reader, const gct_filter *filter)
{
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
    const struct gct_schema *schema = &reader->trace.schemas[event->kind];
    return (!filter->some_kinds || filter->kinds[event->kind]) &&
           gct_range_overlaps(filter->entries, event->entry, event->entry) &&
           gct_filter_wants_context(filter, event->time_ns, event->thread) &&
           (!gct_filter_searches(filter) || gct_filter_hits(filter, schema, event));
}
