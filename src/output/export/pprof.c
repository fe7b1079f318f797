/* Writes weighted stacks as one gzipped pprof profile. Each measure has two sample types, a count
 * and an amount.
 *
 * Protocol buffer messages that follow each other are read as one message. So the profile is
 * written in small parts, and never has to be in memory as a whole. */
#include "output/export/export.h"
#include "output/export/message.h"
#include "report/notice.h"

#include <inttypes.h>
#include <pprof.pb-c.h>
#include <zlib.h>

#define MAPPING 1U
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8
#define BUFFER_BYTES 65536U

/* These use the names from Go's own profiles wherever Go measures the same thing. */
static const struct sample_types {
    const char *count;
    const char *amount;
    const char *unit;
} sample_types[GCT_MEASURES] = {
    [GCT_MEASURE_ALLOCS] = {"alloc_objects", "alloc_space", "bytes"},
    [GCT_MEASURE_CPU] = {"samples", "cpu", "nanoseconds"},
    [GCT_MEASURE_CALLS] = {"calls", "wall", "nanoseconds"},
    [GCT_MEASURE_HEAP] = {"inuse_objects", "inuse_space", "bytes"},
    [GCT_MEASURE_HEAP_SITES] = {"inuse_objects", "inuse_space", "bytes"},
};

struct writer {
    const struct gct_export *export;
    z_stream gzip;
    GString *pending;
    GHashTable *texts;
    /* The keys of these two are the fields of the message, as a text. */
    GHashTable *functions;
    GHashTable *locations;
    size_t value_count;
};

static void compress_pending(struct writer *writer, int flush)
{
    uint8_t bytes[BUFFER_BYTES];
    writer->gzip.next_in = (uint8_t *)writer->pending->str;
    writer->gzip.avail_in = (uInt)writer->pending->len;
    do {
        writer->gzip.next_out = bytes;
        writer->gzip.avail_out = sizeof bytes;
        deflate(&writer->gzip, flush);
        fwrite_unlocked(bytes, 1, sizeof bytes - writer->gzip.avail_out, writer->export->file);
    } while (writer->gzip.avail_out == 0);
    g_string_truncate(writer->pending, 0);
}

static void write_part(struct writer *writer, const Pprof__Profile *part)
{
    gct_append_message(writer->pending, &part->base);
    if (writer->pending->len >= BUFFER_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

static int64_t text_index(struct writer *writer, const char *text)
{
    bool is_new = false;
    uint64_t number = gct_number_text(writer->texts, text, &is_new);
    if (is_new) {
        g_autofree char *inert = gct_message_text(text);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_string_table = 1;
        part.string_table = &inert;
        write_part(writer, &part);
    }
    return (int64_t)number - 1;
}

static uint64_t function_id(struct writer *writer, const struct gct_method *frame)
{
    const struct gct_location *source = frame->location;
    /* Without a system_name, pprof shows the name as it is and does not demangle it. */
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = text_index(writer, gct_function_name(frame));
    function.filename = source && source->file ? text_index(writer, source->file) : 0;
    function.start_line = source ? source->start_line : 0;
    g_autofree char *key = g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64, function.name,
                                           function.filename, function.start_line);
    bool is_new = false;
    function.id = gct_number_text(writer->functions, key, &is_new);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_function = 1;
    part.function = (Pprof__Function *[]){&function};
    if (is_new)
        write_part(writer, &part);
    return function.id;
}

/* Each line of a function is one of pprof's locations. */
static uint64_t location_id(struct writer *writer, const struct gct_method *frame)
{
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function_id(writer, frame);
    line.line = frame->location ? frame->location->line : 0;
    g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRId64, line.function_id, line.line);
    bool is_new = false;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = gct_number_text(writer->locations, key, &is_new);
    location.mapping_id = MAPPING;
    location.n_line = 1;
    location.line = (Pprof__Line *[]){&line};
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_location = 1;
    part.location = (Pprof__Location *[]){&location};
    if (is_new)
        write_part(writer, &part);
    return location.id;
}

static Pprof__ValueType value_type(struct writer *writer, const char *type, const char *unit)
{
    Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;
    value.type = text_index(writer, type);
    value.unit = text_index(writer, unit);
    return value;
}

static void write_sample_types(struct writer *writer, enum gct_measure measure)
{
    const struct sample_types *types = &sample_types[measure];
    uint64_t period_ns =
        measure == GCT_MEASURE_CPU ? writer->export->context->traits.sample_period_ns : 0;
    Pprof__ValueType count = value_type(writer, types->count, "count");
    Pprof__ValueType amount = value_type(writer, types->amount, types->unit);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.sample_type = (Pprof__ValueType *[]){&count, &amount};
    part.n_sample_type = measure == GCT_MEASURE_CPU && period_ns == 0 ? 1 : 2;
    if (writer->value_count == 0)
        part.default_sample_type = part.sample_type[part.n_sample_type - 1]->type;
    if (period_ns > 0) {
        part.period_type = &amount;
        part.period = (int64_t)period_ns;
    }
    writer->value_count += part.n_sample_type;
    write_part(writer, &part);
}

static void write_metadata(struct writer *writer)
{
    const struct gct_export *export = writer->export;
    const struct gct_trace_info *info = gct_reader_info(export->context->reader);
    /* This mapping tells pprof that there is no binary to look for. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING;
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_mapping = 1;
    part.mapping = (Pprof__Mapping *[]){&mapping};
    if (gct_scope_is_everything(&export->context->scope))
        part.duration_nanos = (int64_t)(info->end_ns - info->start_ns);
    if (export->identity.started_unix_ns)
        part.time_nanos = (int64_t)(export->identity.started_unix_ns + info->start_ns);
    /* The notices become comments, so that they reach whoever reads the profile. */
    const GPtrArray *notices = export->result->notices;
    g_autofree int64_t *comments = g_new(int64_t, notices->len);
    for (guint i = 0; i < notices->len; i++)
        comments[i] = text_index(writer, gct_notice_at(export->result, i)->text);
    part.n_comment = notices->len;
    part.comment = comments;
    write_part(writer, &part);
}

static Pprof__Label thread_label(struct writer *writer, uint64_t thread)
{
    const char *name =
        gct_names_find(writer->export->context->names, GCT_NAMES_THREAD, thread, UINT64_MAX).text;
    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, thread);
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = text_index(writer, "thread");
    label.str = text_index(writer, name && *name ? name : id);
    return label;
}

static void write_samples(struct writer *writer, const gct_stack_tree *tree, size_t first_value)
{
    uint64_t *location_by_frame = g_new0(uint64_t, tree->methods->all->len);
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        if (weight->count == 0 && weight->amount == 0)
            continue;
        int64_t values[2 * GCT_MEASURES] = {0};
        values[first_value] = (int64_t)MIN(weight->count, INT64_MAX);
        values[first_value + 1] = (int64_t)MIN(weight->amount, INT64_MAX);
        uint64_t locations[GCT_MAX_EXPORTED_FRAMES];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        for (const struct gct_stack *frame = weight->stack;
             frame->method && sample.n_location_id < GCT_MAX_EXPORTED_FRAMES;
             frame = frame->caller) {
            uint64_t *location = &location_by_frame[frame->method->index];
            *location = *location ? *location : location_id(writer, frame->method);
            locations[sample.n_location_id++] = *location;
        }
        sample.location_id = locations;
        sample.n_value = writer->value_count;
        sample.value = values;
        Pprof__Label label = PPROF__LABEL__INIT;
        if (weight->thread)
            label = thread_label(writer, weight->thread);
        sample.n_label = weight->thread != 0;
        sample.label = (Pprof__Label *[]){&label};
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_sample = 1;
        part.sample = (Pprof__Sample *[]){&sample};
        write_part(writer, &part);
    }
    g_free(location_by_frame);
}

void gct_export_pprof(const struct gct_export *export, const struct gct_measured_stacks *stacks,
                      size_t count)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GHashTable) texts = gct_text_numbers_new();
    g_autoptr(GHashTable) functions = gct_text_numbers_new();
    g_autoptr(GHashTable) locations = gct_text_numbers_new();
    struct writer writer = {.export = export,
                            .pending = pending,
                            .texts = texts,
                            .functions = functions,
                            .locations = locations};
    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    text_index(&writer, ""); /* the format requires the empty text to be first */
    size_t first_values[GCT_MEASURES];
    for (size_t i = 0; i < count; i++) {
        first_values[i] = writer.value_count;
        write_sample_types(&writer, stacks[i].measure);
    }
    write_metadata(&writer);
    for (size_t i = 0; i < count; i++)
        write_samples(&writer, stacks[i].tree, first_values[i]);
    compress_pending(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
}
