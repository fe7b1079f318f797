/* The shape `events`: a list of events, from which a valid .gct file is built. Every mutation then
 * reaches the analyses, with any event of the table and any values.
 *
 *     struct opening | pool | struct row | struct row | ...
 *
 * The pool begins with the trace's properties, up to a NUL, and holds the texts and lists. */
#include "container/encoder.h"
#include "container/ring.h"
#include "event/vocabulary.h"
#include "read/trace.h"
#include "trial.h"

#include <string.h>

#define MAX_POOL_BYTES (16U << 10)
#define MAX_ITEM_BYTES (GCT_MAX_EVENT_DATA / GCT_MAX_FIELDS)
#define SEED_ROWS 500U

struct opening {
    uint16_t pool_bytes;
    uint8_t state;
    uint8_t lost;
    uint32_t first_entry;
};

struct row {
    uint8_t kind;
    uint8_t present;
    uint8_t worker;
    uint8_t flags;
    uint32_t thread;
    uint64_t time_ns;
    uint64_t values[GCT_MAX_FIELDS]; /* of a text or list: its offset, and its bytes << 16 */
};

struct script {
    struct opening opening;
    const uint8_t *pool;
    size_t rows_offset;
    size_t row_count;
};

static struct script parse(const uint8_t *bytes, size_t size)
{
    struct script script = {.pool = bytes, .rows_offset = size};
    if (size < sizeof script.opening)
        return script;
    memcpy(&script.opening, bytes, sizeof script.opening);
    script.pool += sizeof script.opening;
    size -= sizeof script.opening;
    script.opening.pool_bytes = (uint16_t)MIN(script.opening.pool_bytes, size);
    script.rows_offset = sizeof script.opening + script.opening.pool_bytes;
    script.row_count = (size - script.opening.pool_bytes) / sizeof(struct row);
    return script;
}

static struct row row_at(const uint8_t *rows, size_t index)
{
    struct row row;
    memcpy(&row, rows + index * sizeof row, sizeof row);
    return row;
}

/* Each combination of a kind and a set of present fields gets its own number. */
struct numbering {
    struct gct_wire_table wire;
    uint8_t numbers[UINT8_MAX + 1][UINT8_MAX + 1];
    uint8_t present[GCT_WIRE_KINDS];
    unsigned count;
};

static void declare(struct numbering *numbering, const struct row *row)
{
    struct gct_schema whole;
    uint8_t *number = &numbering->numbers[row->kind][row->present];
    if (*number || numbering->count + 1 == GCT_WIRE_KINDS ||
        !gct_built_in_schema(row->kind, &whole))
        return;
    *number = (uint8_t)++numbering->count;
    numbering->present[*number] = (uint8_t)(row->present & ((1U << whole.type.field_count) - 1));
    struct gct_schema *schema = &numbering->wire.kinds[*number].schema;
    *schema = whole;
    schema->rule_count = schema->type.field_count = 0;
    for (unsigned i = 0; i < whole.type.field_count; i++)
        if (row->present & 1U << i)
            schema->type.fields[schema->type.field_count++] = whole.type.fields[i];
}

static void encode(gct_encoder *encoder, const struct numbering *numbering,
                   const struct script *script, const struct row *row)
{
    static uint64_t record[GCT_MAX_RECORD_WORDS];
    unsigned number = numbering->numbers[row->kind][row->present];
    const struct gct_event_type *type = &numbering->wire.kinds[number].schema.type;
    uint64_t *end = record + 1 + type->field_count;
    for (unsigned i = 0, stored = 0; stored < type->field_count; i++) {
        if (!(numbering->present[number] & 1U << i))
            continue;
        enum gct_field_type field = type->fields[stored++].type;
        record[stored] = row->values[i];
        if (!gct_field_is_variable(field))
            continue;
        size_t offset = MIN((uint16_t)row->values[i], script->opening.pool_bytes);
        size_t bytes =
            MIN((row->values[i] >> 16) % MAX_ITEM_BYTES, script->opening.pool_bytes - offset);
        memcpy(end, script->pool + offset, bytes);
        record[stored] = field == GCT_FIELD_TEXT ? bytes : bytes / sizeof *end;
        end += field == GCT_FIELD_TEXT ? (bytes + sizeof *end - 1) / sizeof *end : record[stored];
    }
    record[0] = GCT_RECORD_HEADER(number, (size_t)(end - record));
    gct_encoder_set_context(encoder,
                            (struct gct_event_context){row->time_ns, row->thread, row->worker,
                                                       row->flags & GCT_EVENT_LATE});
    gct_encoder_take(encoder, &(const uint64_t *){record}, end);
}

static void append(GByteArray *file, struct gct_encoded encoded)
{
    g_byte_array_append(file, (const uint8_t *)encoded.chunk, (guint)encoded.size);
}

static void build_gct(GByteArray *file, uint8_t manner)
{
    (void)manner;
    g_autofree uint8_t *input = g_memdup2(file->data, file->len);
    struct script script = parse(input, file->len);
    struct numbering *numbering = g_new0(struct numbering, 1);
    for (size_t i = 0; i < script.row_count; i++) {
        struct row row = row_at(input + script.rows_offset, i);
        declare(numbering, &row);
    }
    gct_encoder *encoder = gct_encoder_new(&numbering->wire);
    g_autofree char *properties = g_strndup((const char *)script.pool, script.opening.pool_bytes);
    g_byte_array_set_size(file, GCT_FIRST_CHUNK_OFFSET);
    append(file, gct_encoder_describe(encoder, properties ? properties : ""));

    struct gct_preamble preamble = {.state = GCT_FILE_OPEN + script.opening.state % 4U,
                                    .lost = script.opening.lost,
                                    .first_entry = script.opening.first_entry};
    gct_encoder_set_next_entry(encoder, preamble.first_entry);
    for (size_t i = 0; i < script.row_count; i++) {
        struct row row = row_at(input + script.rows_offset, i);
        encode(encoder, numbering, &script, &row);
    }
    struct gct_encoded blocks[GCT_STREAM_COUNT];
    gct_encoder_finish(encoder, blocks);
    for (size_t stream = 0; stream < GCT_STREAM_COUNT; stream++)
        append(file, blocks[stream]);
    preamble.entries = gct_encoder_next_entry(encoder);
    preamble.length = file->len;
    gct_preamble_seal(&preamble);
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++)
        memcpy(file->data + copy * sizeof preamble, &preamble, sizeof preamble);
    gct_encoder_free(encoder);
    g_free(numbering);
}

static uint64_t add_to_pool(GString *pool, const void *bytes, size_t length)
{
    length = MIN(length, MAX_ITEM_BYTES - 1);
    if (length == 0 || pool->len + length > MAX_POOL_BYTES)
        return 0;
    g_string_append_len(pool, bytes, (gssize)length);
    return (pool->len - length) | length << 16;
}

static struct row row_of(const struct gct_event *event, const struct gct_event_type *type,
                         GString *pool)
{
    struct row row = {(uint8_t)event->kind,
                      (uint8_t)event->present,
                      (uint8_t)event->worker,
                      (uint8_t)event->flags,
                      (uint32_t)event->thread,
                      event->time_ns,
                      {0}};
    for (unsigned i = 0; i < type->field_count; i++) {
        gct_value value = event->as.values[i];
        if (type->fields[i].type == GCT_FIELD_TEXT)
            value.u = add_to_pool(pool, value.text, strlen(value.text));
        if (type->fields[i].type == GCT_FIELD_LIST)
            value.u = add_to_pool(pool, value.list->items, value.list->count * sizeof(uint64_t));
        row.values[i] = value.u;
    }
    return row;
}

/* Takes at most `quota` events of each kind. Returns false if the total is too large. */
static bool gather_rows(gct_reader *reader, unsigned quota, GString *pool, GArray *rows)
{
    unsigned taken[GCT_BUILT_IN_LIMIT] = {0};
    gct_reader_rewind(reader, NULL);
    g_array_set_size(rows, 0);
    const struct gct_event *events = NULL;
    for (size_t count = 0; rows->len <= SEED_ROWS && (count = gct_reader_next(reader, &events));) {
        for (const struct gct_event *event = events; event < events + count; event++) {
            if (event->kind >= GCT_BUILT_IN_LIMIT || taken[event->kind]++ >= quota)
                continue;
            struct row row = row_of(event, gct_reader_event_type(reader, event->kind), pool);
            g_array_append_val(rows, row);
        }
    }
    return rows->len <= SEED_ROWS;
}

static GByteArray *list_events(const char *path)
{
    struct gct_error error;
    gct_reader *reader = gct_reader_open(path, &error);
    if (!reader)
        return NULL;
    g_autoptr(GString) pool = g_string_new(NULL);
    GHashTableIter properties;
    g_hash_table_iter_init(&properties, gct_reader_trace(reader)->properties);
    for (void *key = NULL, *value = NULL; g_hash_table_iter_next(&properties, &key, &value);)
        g_string_append_printf(pool, "%s\t%.400s\n", (const char *)key, (const char *)value);
    size_t properties_bytes = g_string_append_c(pool, '\0')->len;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    for (unsigned quota = SEED_ROWS; !gather_rows(reader, quota, pool, rows);)
        quota /= 2, g_string_truncate(pool, properties_bytes);
    bool is_closed = gct_reader_info(reader)->ending == GCT_ENDING_CLOSED;
    gct_reader_close(reader);

    struct opening opening = {.pool_bytes = (uint16_t)pool->len, .state = is_closed};
    GByteArray *input = g_byte_array_new();
    g_byte_array_append(input, (const uint8_t *)&opening, sizeof opening);
    g_byte_array_append(input, (const uint8_t *)pool->str, (guint)pool->len);
    return g_byte_array_append(input, (const uint8_t *)rows->data, rows->len * sizeof(struct row));
}

static size_t below(GRand *random, size_t limit)
{
    return g_rand_int(random) % limit;
}

static uint64_t another_value(uint64_t value, const struct row *other, GRand *random)
{
    uint64_t power = 1ULL << below(random, 64);
    uint64_t step = below(random, 9) << below(random, 4);
    const uint64_t values[] = {step,
                               0 - step,
                               power,
                               power - 1,
                               0 - power,
                               INT64_MAX - step,
                               1ULL << 63,
                               value + step,
                               value - step,
                               value ^ power,
                               other->values[0],
                               other->values[1],
                               other->values[0] + step,
                               other->values[below(random, GCT_MAX_FIELDS)]};
    return values[below(random, G_N_ELEMENTS(values))];
}

static void change_row(struct row *row, const struct row *other, GRand *random)
{
    size_t what = below(random, 12);
    uint64_t *value = &row->values[below(random, 1 + below(random, GCT_MAX_FIELDS))];
    if (what == 0) {
        row->kind = (uint8_t)below(random, GCT_BUILT_IN_LIMIT);
        row->present = UINT8_MAX;
    } else if (what == 1) {
        row->present ^= (uint8_t)(1U << below(random, GCT_MAX_FIELDS));
    } else if (what == 2) {
        row->thread = other->thread + (uint32_t)below(random, 2);
        row->worker = (uint8_t)below(random, 3);
        row->flags = (uint8_t)below(random, 2);
    } else {
        value = what == 3 ? &row->time_ns : value;
        *value = another_value(*value, other, random);
    }
}

/* Every event of a kind gets the same value in one field, so that sums overflow. */
static void change_kind(GArray *rows, const struct row *example, GRand *random)
{
    size_t field = below(random, MAX(g_bit_storage(example->present), 1));
    uint64_t value = another_value(example->values[field], example, random);
    for (guint i = 0; i < rows->len; i++)
        if (g_array_index(rows, struct row, i).kind == example->kind)
            g_array_index(rows, struct row, i).values[field] = value;
}

size_t mutate_events(uint8_t *rest, size_t size, size_t room, GRand *random,
                     size_t (*mutate_bytes)(uint8_t *bytes, size_t size, size_t room))
{
    struct script script = parse(rest, size);
    if (script.row_count == 0)
        return mutate_bytes(rest, size, room);
    size_t what = below(random, 12);
    if (what == 0) {
        mutate_bytes(rest, script.rows_offset, script.rows_offset);
        return size;
    }
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
    g_array_append_vals(rows, rest + script.rows_offset, (guint)script.row_count);
    guint at = (guint)below(random, rows->len);
    guint count = 1 + (guint)below(random, 1 + below(random, 1 + below(random, rows->len - at)));
    struct row other = g_array_index(rows, struct row, below(random, rows->len));
    if (what == 1) {
        mutate_bytes((uint8_t *)&g_array_index(rows, struct row, at), sizeof other, sizeof other);
    } else if (what == 2) {
        g_array_remove_range(rows, at, count);
    } else if (what == 3) {
        g_array_insert_vals(rows, (guint)below(random, rows->len + 1),
                            rest + script.rows_offset + at * sizeof other, count);
    } else if (what == 4) {
        change_kind(rows, &other, random);
    } else if (what == 6) {
        /* Only the recorder's own thread, 0, may write the events of a `sample_table`. */
        for (guint i = at; i < at + count; i++)
            g_array_index(rows, struct row, i).thread = 0;
    } else {
        if (what == 5)
            g_array_insert_val(rows, at, other);
        change_row(&g_array_index(rows, struct row, at), &other, random);
    }
    size_t bytes = MIN(rows->len * sizeof other, room - script.rows_offset);
    memcpy(rest + script.rows_offset, rows->data, bytes);
    return script.rows_offset + bytes;
}

const struct shape events_shape = {"events", build_gct, list_events};
