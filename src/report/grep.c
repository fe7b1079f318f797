/* Streams the rows of `grep`, and explains why a search may have found less than expected. */
#include "report/grep.h"

#include "event/vocabulary.h"
#include "report/advice.h"
#include "report/notice.h"
#include "runtime/runtime.h"

struct gct_grep_stream {
    gct_row_maker *maker;
    const struct gct_row_sink *sink;
    gct_grep *grep;
};

static bool give_row(void *state, const struct gct_event *event, enum gct_grep_role role)
{
    const gct_grep_stream *stream = state;
    struct gct_event_row row;
    gct_make_row(stream->maker, event, role == GCT_GREP_HIT, &row);
    row.is_landmark = role == GCT_GREP_LANDMARK;
    return stream->sink->add(stream->sink->state, &row);
}

gct_grep_stream *gct_grep_stream_new(const struct gct_context *context,
                                     const unsigned *possible_fields,
                                     const struct gct_search *search,
                                     const struct gct_row_sink *sink)
{
    gct_row_maker *maker = possible_fields ? gct_row_maker_for_growth(context, possible_fields)
                                           : gct_row_maker_new(context);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    /* The keys of the kinds that the user named come first. */
    for (guint i = 0; i < search->kinds->len; i++)
        gct_list_fact_keys(maker, g_array_index(search->kinds, unsigned, i), keys);
    if (search->all || search->kinds->len == 0)
        for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
            gct_list_fact_keys(maker, kind, keys);
    sink->begin(sink->state, keys);

    gct_grep_stream *stream = g_new(gct_grep_stream, 1);
    struct gct_grep_sink events = {give_row, sink->wants_landmarks, stream};
    *stream = (gct_grep_stream){maker, sink, gct_grep_new(context, search, events)};
    return stream;
}

gct_grep *gct_grep_stream_result(const gct_grep_stream *stream)
{
    return stream->grep;
}

gct_grep *gct_grep_stream_finish(gct_grep_stream *stream)
{
    gct_grep *grep = stream->grep;
    g_free(stream->maker);
    g_free(stream);
    return grep;
}

gct_grep *gct_stream_grep_rows(gct_driver *driver, const struct gct_search *search,
                               const struct gct_row_sink *sink)
{
    gct_grep_stream *stream = gct_grep_stream_new(gct_driver_context(driver), NULL, search, sink);
    gct_grep_add_passes(stream->grep, driver);
    gct_driver_run(driver);
    return gct_grep_stream_finish(stream);
}

/* Whether events of this kind are recorded only at the level `objects`. */
static bool is_per_object(unsigned kind)
{
    struct gct_schema schema;
    return gct_built_in_schema(kind, &schema) && schema.level == GCT_LEVEL_OBJECTS;
}

static bool records_every_object(const struct gct_context *context)
{
    /* With SGen it is the build that decides, whatever the level is. And every build of SGen logs
     * `cement` events, so those prove nothing. */
    bool is_sgen = gct_source_of(context->reader) == GCT_SOURCE_SGEN;
    if (!is_sgen && g_strcmp0(gct_reader_property(context->reader, "level"), "objects") == 0)
        return true;
    for (unsigned kind = 0; kind < GCT_KIND_LIMIT; kind++)
        if (gct_trace_has(context, kind) && is_per_object(kind) &&
            !(is_sgen && kind == GCT_EV_cement))
            return true;
    return false;
}

static bool seeks_objects(const gct_grep *grep)
{
    const GArray *kinds = grep->search->kinds;
    for (guint i = 0; i < kinds->len; i++)
        if (is_per_object(g_array_index(kinds, unsigned, i)))
            return true;
    return kinds->len == 0 && (gct_seeks_addresses_or_vtables(grep->search) || grep->found_a_type);
}

void gct_report_grep(const struct gct_context *context, const gct_grep *grep,
                     struct gct_result *result)
{
    gct_result_add_fact(result, "hits", NULL, GCT_CELL(COUNT, u, grep->hits));
    gct_result_add_fact(result, "more", NULL, GCT_CELL(BOOL, u, grep->has_more));
    for (guint i = 0; i < grep->unknown_types->len; i++) {
        if (gct_names_any(context->names, GCT_NAMES_TYPE))
            GCT_ADD_NOTICE(result, GREP_UNKNOWN_TYPE, gct_text_cell(grep->unknown_types->pdata[i]));
        else if (gct_source_of(context->reader) == GCT_SOURCE_SGEN)
            GCT_ADD_NOTICE(result, GREP_ONLY_VTABLES);
        else
            GCT_ADD_NOTICE(result, GREP_NO_TYPE_NAMES, gct_advice(context, GCT_NEED_EVERY_OBJECT));
    }
    if (grep->hits == 0 && !grep->has_more)
        GCT_ADD_NOTICE(result, GREP_NO_HITS);
    if (seeks_objects(grep) && !records_every_object(context))
        GCT_ADD_NOTICE(result, GREP_LACKS_OBJECTS, gct_advice(context, GCT_NEED_EVERY_OBJECT));
}
