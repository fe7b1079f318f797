/* Converts a trace to a .gct file. Each event is turned back into the record that it would be in a
 * ring, and goes through the recorder's encoder. */
#include "read/gct/writer.h"

#include "container/encoder.h"
#include "container/file_io.h"
#include "container/ring.h"
#include "read/ending.h"
#include "read/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define FIELD_SETS (1U << GCT_MAX_FIELDS)
#define MAX_PROPERTY_BYTES (512U << 10) /* this much fits in a description beside the kinds */

struct writer {
    struct gct_trace *trace;
    int fd;
    int error;
    struct gct_preamble preamble;
    struct gct_wire_table wire;
    /* The file's number for each combination of a kind and a set of recorded fields. */
    uint8_t numbers[GCT_KIND_LIMIT][FIELD_SETS];
    unsigned number_count;
    gct_encoder *encoder;
    struct gct_event_context context;
    bool past_first_kept;
    uint64_t record[GCT_MAX_RECORD_WORDS];
};

static void declare(struct writer *writer, const struct gct_event *event)
{
    if (writer->numbers[event->kind][event->present] != 0)
        return;
    if (writer->number_count + 1 == GCT_WIRE_KINDS) {
        writer->error = EOVERFLOW;
        return;
    }
    unsigned number = ++writer->number_count;
    writer->numbers[event->kind][event->present] = (uint8_t)number;
    const struct gct_schema *whole = &writer->trace->schemas[event->kind];
    struct gct_wire_kind *kind = &writer->wire.kinds[number];
    *kind =
        (struct gct_wire_kind){.schema = *whole, .custom = event->kind >= GCT_FIRST_FOREIGN_KIND};
    if (kind->custom)
        return;
    /* The match rules of a built-in kind need not be stored, since every reader knows them. */
    kind->schema.rule_count = kind->schema.type.field_count = 0;
    for (unsigned i = 0; i < whole->type.field_count; i++)
        if (event->present & 1U << i)
            kind->schema.type.fields[kind->schema.type.field_count++] = whole->type.fields[i];
}

static struct gct_event gap_before(const struct gct_event *event)
{
    return (struct gct_event){.entry = event->entry,
                              .time_ns = event->time_ns,
                              .kind = GCT_EV_lost,
                              .present = 3,
                              .as.lost = {.count = 0, .until_ns = event->time_ns}};
}

static void visit_all(struct writer *writer, gct_reader *reader,
                      void (*visit)(struct writer *, const struct gct_event *))
{
    const struct gct_event *events = NULL;
    for (size_t count = 0; !writer->error && (count = gct_reader_next(reader, &events)) > 0;) {
        for (const struct gct_event *event = events; event < events + count; event++) {
            if (event->flags & GCT_EVENT_AFTER_GAP &&
                event->entry >= writer->trace->info.first_entry) {
                struct gct_event gap = gap_before(event);
                visit(writer, &gap);
            }
            visit(writer, event);
        }
    }
    gct_reader_rewind(reader, NULL);
}

static void append(struct writer *writer, struct gct_encoded encoded)
{
    if (!writer->error)
        writer->error =
            gct_write_at(writer->fd, encoded.chunk, encoded.size, writer->preamble.length);
    writer->preamble.length += encoded.size;
}

static void add_property(GString *lines, const char *key, const char *value)
{
    g_autofree char *one_line = g_strdelimit(g_strdup(value), "\n", ' ');
    g_string_append_printf(lines, "%s\t%s\n", key, one_line);
}

static void write_description(struct writer *writer)
{
    const struct gct_trace *trace = writer->trace;
    g_autoptr(GString) lines = g_string_new(NULL);
    g_string_printf(lines, "version\t%u\n", GCT_FORMAT_VERSION);
    g_autoptr(GList) keys =
        g_list_sort(g_hash_table_get_keys(trace->properties), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next)
        if (strcmp(key->data, "version") != 0 && strcmp(key->data, GCT_START_KEY) != 0)
            add_property(lines, key->data, g_hash_table_lookup(trace->properties, key->data));
    g_string_append_printf(lines, GCT_START_KEY "\t%" PRIu64 "\n", trace->info.start_ns);
    if (trace->damage.count > 0)
        add_property(lines, GCT_SOURCE_DAMAGE_KEY, gct_cause_text(trace->damage.places[0].cause));
    if (lines->len > MAX_PROPERTY_BYTES) {
        writer->error = EOVERFLOW;
        return;
    }
    struct gct_encoded description = gct_encoder_describe(writer->encoder, lines->str);
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++)
        append(writer, description);
}

static void write_block_set(struct writer *writer)
{
    struct gct_encoded blocks[GCT_STREAM_COUNT];
    gct_encoder_finish(writer->encoder, blocks);
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++)
        append(writer, blocks[stream]);
}

/* Returns the record's length in words, or 0 if its texts and lists are too long. */
static size_t make_record(struct writer *writer, const struct gct_event *event)
{
    unsigned number = writer->numbers[event->kind][event->present];
    const struct gct_event_type *type = &writer->trace->schemas[event->kind].type;
    uint64_t *field = writer->record + 1;
    uint64_t *data = field + writer->wire.kinds[number].schema.type.field_count;
    size_t space = GCT_MAX_EVENT_DATA;
    for (unsigned i = 0; i < type->field_count; i++) {
        gct_value value = event->as.values[i];
        if (!(event->present & 1U << i))
            continue;
        if (!gct_field_is_variable(type->fields[i].type)) {
            *field++ = value.u;
            continue;
        }
        bool is_text = type->fields[i].type == GCT_FIELD_TEXT;
        size_t bytes = is_text ? strlen(value.text) : value.list->count * sizeof *data;
        if (bytes > space)
            return 0;
        space -= bytes;
        *field++ = is_text ? bytes : value.list->count;
        if (bytes > 0)
            memcpy(data, is_text ? (const void *)value.text : value.list->items, bytes);
        data += (bytes + sizeof *data - 1) / sizeof *data;
    }
    size_t words = (size_t)(data - writer->record);
    writer->record[0] = GCT_RECORD_HEADER(number, words);
    return words;
}

static void write_event(struct writer *writer, const struct gct_event *event)
{
    struct gct_event_context context = {event->time_ns, event->thread, event->worker,
                                        (event->flags & GCT_EVENT_LATE) != 0};
    const struct gct_event_context *last = &writer->context;
    if (context.time_ns != last->time_ns || context.thread != last->thread ||
        context.worker != last->worker || context.late != last->late)
        gct_encoder_set_context(writer->encoder, writer->context = context);
    /* A size limit leaves only names before the first entry, and their entries are far apart. */
    uint64_t first_kept = writer->trace->info.first_entry;
    if (!writer->past_first_kept) {
        writer->past_first_kept = event->entry >= first_kept;
        if (writer->past_first_kept)
            write_block_set(writer);
        gct_encoder_set_next_entry(writer->encoder, MIN(event->entry, first_kept));
    }

    const uint64_t *next = writer->record;
    const uint64_t *end = next + make_record(writer, event);
    if (gct_encoder_take(writer->encoder, &next, end) == GCT_TAKE_FULL) {
        write_block_set(writer);
        gct_encoder_take(writer->encoder, &next, end);
    }
    /* An event of a kind that the first pass did not see means that the input has changed. */
    if (next == writer->record)
        writer->error = next == end ? EOVERFLOW : ESTALE;
}

static enum gct_file_state state_for(enum gct_ending ending)
{
    static const enum gct_file_state states[] = {
        [GCT_ENDING_CLOSED] = GCT_FILE_CLOSED,        [GCT_ENDING_KILLED] = GCT_FILE_OPEN,
        [GCT_ENDING_RECORDING] = GCT_FILE_OPEN,       [GCT_ENDING_FAILED] = GCT_FILE_FAILED,
        [GCT_ENDING_DISCARDED] = GCT_FILE_DISCARDING, [GCT_ENDING_UNKNOWN] = GCT_FILE_OPEN,
        [GCT_ENDING_SAVED] = GCT_FILE_CLOSED,         [GCT_ENDING_COPIED] = GCT_FILE_OPEN};
    return states[ending];
}

static void write_preambles(struct writer *writer)
{
    const struct gct_trace_info *info = &writer->trace->info;
    struct gct_preamble *preamble = &writer->preamble;
    preamble->state = state_for(info->ending);
    if (gct_ends_mid_run(info->ending))
        preamble->process_end = GCT_PROCESS_RAN_ON;
    preamble->failure_errno = (uint16_t)info->failure_errno;
    preamble->trace_id = (uint64_t)g_random_int() << 32 | g_random_int();
    preamble->entries = MAX(gct_encoder_next_entry(writer->encoder), info->first_entry);
    preamble->first_entry = info->first_entry;
    preamble->lost = info->lost;
    preamble->lost_families = info->lost_families;
    preamble->time_ns = info->end_ns;
    gct_preamble_seal(preamble);
    const struct gct_preamble copies[GCT_HEADER_COPIES] = {*preamble, *preamble};
    if (!writer->error)
        writer->error = gct_write_at(writer->fd, copies, sizeof copies, 0);
}

static int write_trace(struct writer *writer, gct_reader *reader)
{
    visit_all(writer, reader, declare);
    writer->encoder = gct_encoder_new(&writer->wire);
    if (!writer->encoder)
        return errno;
    gct_encoder_compress_harder(writer->encoder);
    write_description(writer);
    visit_all(writer, reader, write_event);
    write_block_set(writer);
    write_preambles(writer);
    gct_encoder_free(writer->encoder);
    return writer->error;
}

int gct_write_native(gct_reader *reader, int fd)
{
    struct writer *writer = g_new0(struct writer, 1);
    writer->trace = gct_reader_trace(reader);
    writer->fd = fd;
    writer->preamble.length = GCT_FIRST_CHUNK_OFFSET;
    int error = write_trace(writer, reader);
    g_free(writer);
    return error;
}
