/* The encoder keeps a tile for each kind of event: a table with a row for each event and a column
 * for each field. It copies an event's fields into the columns without branching on the kind, and
 * encodes a full tile at once, while the tile is still in the cache. Finishing a block encodes the
 * partly filled tiles and compresses everything in one call, since setting up zstd costs as much as
 * a thousand events do. */
#include "container/encoder.h"

#include "container/column.h"
#include "container/ring.h"

#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>

/* This lets zstd work in our own memory, which is the only way to keep it from calling malloc. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#define COLUMN_STRIDE ((size_t)GCT_TILE_ROWS + GCT_COLUMN_SLACK)
#define QUICK_FIELDS 5U     /* the quick loop copies this many fields, whatever the event has */
#define PREFETCH_WORDS 128U /* the records are in the cache of the core that wrote them */

/* A block set is limited by the number of record words that go into it, which also bounds the size
 * of its blocks. */
#define MAX_BLOCK_SET_WORDS (112U << 10)
#define MAX_BYTES_PER_WORD (GCT_COLUMN_MAX_BYTES_PER_VALUE + 1U)
#define CONTEXT_WORDS (1U + GCT_CONTEXT_FIELDS)
#define BLOCK_SET_OVERHEAD_BYTES 1024U /* chunk headers, lengths and zstd's framing */
#define MAX_RAW_BYTES (MAX_BLOCK_SET_WORDS * MAX_BYTES_PER_WORD + BLOCK_SET_OVERHEAD_BYTES)
static_assert((GCT_MAX_RECORD_WORDS + CONTEXT_WORDS) * MAX_BYTES_PER_WORD +
                      BLOCK_SET_OVERHEAD_BYTES <=
                  GCT_ENCODER_MIN_BYTES,
              "every event must fit in a block set");

/* Compressing bulk blocks is most of the recorder's cost. These settings look for a few long
 * matches, with a table that stays in the cache. They take a third of the time of level 1, and the
 * result is half as large again. */
#define FAST_LEVEL (-10)
#define FAST_MIN_MATCH 7
#define FAST_HASH_LOG 10
#define LEVEL 1
#define ZSTD_WORKSPACE_BYTES (1U << 20)

struct tile {
    uint64_t *next; /* where the next row goes, in the first column */
    uint64_t *end;
    const struct gct_schema *schema; /* NULL for context rows */
    enum gct_stream stream;
};

struct sealed {
    struct gct_chunk chunk;
    uint8_t payload[ZSTD_COMPRESSBOUND(MAX_RAW_BYTES)];
};

struct stream {
    struct gct_chunk chunk; /* counts, ranges and kinds so far */
    bool context_written;   /* whether the last context row still holds for the next event */
    uint64_t next_entry;
    /* For each kind that the quick loop can add to this stream, the header that its records
     * have. */
    uint64_t quick_headers[GCT_WIRE_KINDS];
    struct tile context;
    size_t kinds_length;
    size_t tiles_length;
    size_t data_length;
    uint64_t context_columns[GCT_CONTEXT_FIELDS][COLUMN_STRIDE];
    uint8_t kinds[MAX_BLOCK_SET_WORDS];
    uint8_t tiles[MAX_RAW_BYTES];
    uint8_t data[MAX_RAW_BYTES];
    struct sealed out;
};

struct gct_encoder {
    struct tile tiles[GCT_WIRE_KINDS];
    const struct gct_wire_table *table;
    const struct gct_column_loops *loops;
    ZSTD_CCtx *zstd;
    bool compresses_harder;
    bool drops_snapshot;
    struct gct_snapshot_progress snapshot;
    struct gct_event_context context;
    uint64_t next_entry;
    size_t block_set_words;
    size_t words_left;
    struct stream streams[GCT_STREAM_COUNT];
    alignas(64) uint64_t columns[GCT_WIRE_KINDS][GCT_MAX_FIELDS][COLUMN_STRIDE];
    uint8_t raw[MAX_RAW_BYTES];
    alignas(16) uint8_t zstd_workspace[ZSTD_WORKSPACE_BYTES];
};

size_t gct_encoder_size(void)
{
    return sizeof(gct_encoder);
}

static void assign_stream(gct_encoder *encoder, unsigned kind, enum gct_stream which)
{
    struct tile *tile = &encoder->tiles[kind];
    tile->stream = which;
    /* The quick loop stops at a header that differs from the entry for its kind. No header of this
     * kind can equal the complement of the kind, so that value turns the loop off. */
    for (size_t i = 0; i < GCT_STREAM_COUNT; i++)
        encoder->streams[i].quick_headers[kind] = ~(uint64_t)kind;
    const struct gct_schema *schema = tile->schema;
    if (schema && schema->type.field_count <= QUICK_FIELDS && !schema->has_data)
        encoder->streams[which].quick_headers[kind] =
            GCT_RECORD_HEADER(kind, 1 + schema->type.field_count);
}

static bool is_voluminous(enum gct_stream which)
{
    return which == GCT_STREAM_BULK || which == GCT_STREAM_SNAPSHOTS;
}

gct_encoder *gct_encoder_init(void *memory, const struct gct_wire_table *table, uint64_t max_bytes)
{
    assert(max_bytes >= GCT_ENCODER_MIN_BYTES);
    gct_encoder *encoder = memory;
    encoder->table = table;
    encoder->loops = gct_fastest_loops();
    encoder->zstd = ZSTD_initStaticCCtx(encoder->zstd_workspace, sizeof encoder->zstd_workspace);
    uint64_t words = (max_bytes - BLOCK_SET_OVERHEAD_BYTES) / MAX_BYTES_PER_WORD;
    encoder->block_set_words = words < MAX_BLOCK_SET_WORDS ? (size_t)words : MAX_BLOCK_SET_WORDS;
    encoder->words_left = encoder->block_set_words;

    for (unsigned kind = 0; kind < GCT_WIRE_KINDS; kind++) {
        const struct gct_schema *schema = &table->kinds[kind].schema;
        uint64_t *first = encoder->columns[kind][0];
        encoder->tiles[kind] = (struct tile){.next = first,
                                             .end = first + GCT_TILE_ROWS,
                                             .schema = gct_schema_exists(schema) ? schema : NULL};
        assign_stream(encoder, kind, gct_stream_of(schema->timing));
    }
    for (size_t i = 0; i < GCT_STREAM_COUNT; i++) {
        uint64_t *first = encoder->streams[i].context_columns[0];
        encoder->streams[i].context = (struct tile){.next = first, .end = first + GCT_TILE_ROWS};
    }
    return encoder;
}

gct_encoder *gct_encoder_new(const struct gct_wire_table *table)
{
    /* The memory is mapped because little of it is touched, whereas calloc may clear all of its
     * many megabytes. */
    void *memory =
        mmap(NULL, sizeof(gct_encoder), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : gct_encoder_init(memory, table, UINT64_MAX);
}

void gct_encoder_free(gct_encoder *encoder)
{
    munmap(encoder, sizeof *encoder);
}

uint64_t gct_encoder_next_entry(const gct_encoder *encoder)
{
    return encoder->next_entry;
}

void gct_encoder_set_next_entry(gct_encoder *encoder, uint64_t entry)
{
    encoder->next_entry = entry;
}

void gct_encoder_compress_harder(gct_encoder *encoder)
{
    encoder->compresses_harder = true;
}

void gct_encoder_separate_snapshots(gct_encoder *encoder)
{
    for (unsigned kind = 0; kind < GCT_WIRE_KINDS; kind++)
        if (encoder->table->kinds[kind].family == GCT_FAMILY_SNAPSHOT &&
            encoder->tiles[kind].stream == GCT_STREAM_BULK)
            assign_stream(encoder, kind, GCT_STREAM_SNAPSHOTS);
}

struct gct_snapshot_progress gct_encoder_snapshot_progress(const gct_encoder *encoder)
{
    return encoder->snapshot;
}

void gct_encoder_drop_open_snapshot(gct_encoder *encoder)
{
    encoder->drops_snapshot = encoder->snapshot.is_open;
}

void gct_encoder_set_context(gct_encoder *encoder, struct gct_event_context context)
{
    encoder->context = context;
    for (size_t i = 0; i < GCT_STREAM_COUNT; i++)
        encoder->streams[i].context_written = false;
}

static __attribute__((noinline)) void flush_tile(const gct_encoder *encoder, struct stream *stream,
                                                 struct tile *tile, unsigned kind)
{
    uint64_t *first = tile->end - GCT_TILE_ROWS;
    size_t rows = (size_t)(tile->next - first);
    if (rows == 0)
        return;
    tile->next = first;
    if (tile->schema)
        stream->chunk.kinds[kind / 8] |= (uint8_t)(1U << (kind % 8));

    uint8_t *out = stream->tiles + stream->tiles_length;
    *out++ = (uint8_t)kind;
    out = gct_put_varint(out, rows);
    uint8_t *columns = out + sizeof(uint16_t);
    uint8_t *end = columns;
    unsigned field_count = tile->schema ? tile->schema->type.field_count : GCT_CONTEXT_FIELDS;
    for (unsigned i = 0; i < field_count; i++) {
        bool is_pointer = tile->schema && tile->schema->type.fields[i].type <= GCT_FIELD_VTABLE;
        end = gct_column_encode(encoder->loops, end, first + i * COLUMN_STRIDE, rows, is_pointer);
    }
    uint16_t length = (uint16_t)(end - columns);
    memcpy(out, &length, sizeof length);
    stream->tiles_length = (size_t)(end - stream->tiles);
}

static void add_row(const gct_encoder *encoder, struct stream *stream, struct tile *tile,
                    unsigned kind, const uint64_t *values, size_t count)
{
    stream->kinds[stream->kinds_length++] = (uint8_t)kind;
    for (size_t i = 0; i < count; i++)
        tile->next[i * COLUMN_STRIDE] = values[i];
    if (++tile->next == tile->end)
        flush_tile(encoder, stream, tile, kind);
}

/* Makes sure that the stream's next event gets the current context and entry number. */
static void write_context(gct_encoder *encoder, struct stream *stream)
{
    if (stream->context_written && stream->next_entry == encoder->next_entry)
        return;
    struct gct_chunk *chunk = &stream->chunk;
    const struct gct_event_context *context = &encoder->context;
    if (chunk->event_count == 0) {
        chunk->first_entry = encoder->next_entry;
        chunk->earliest_ns = context->time_ns;
    }
    if (context->time_ns < chunk->earliest_ns)
        chunk->earliest_ns = context->time_ns;
    if (context->time_ns > chunk->latest_ns)
        chunk->latest_ns = context->time_ns;

    const uint64_t row[GCT_CONTEXT_FIELDS] = {
        [GCT_CONTEXT_ENTRY] = encoder->next_entry - chunk->first_entry,
        [GCT_CONTEXT_TIME] = context->time_ns,
        [GCT_CONTEXT_THREAD] = context->thread,
        [GCT_CONTEXT_WORKER] = context->worker,
        [GCT_CONTEXT_FLAGS] = context->late ? GCT_CONTEXT_LATE : 0,
    };
    add_row(encoder, stream, &stream->context, GCT_CONTEXT_KIND, row, GCT_CONTEXT_FIELDS);
    stream->context_written = true;
    encoder->words_left -= CONTEXT_WORDS;
}

static void count_events(gct_encoder *encoder, struct stream *stream, size_t events, size_t words)
{
    stream->chunk.event_count += (uint32_t)events;
    encoder->next_entry += events;
    stream->next_entry = encoder->next_entry;
    encoder->words_left -= words;
}

/* The quick loop, which is the hot path. It takes small events of one stream for as long as they
 * follow one another. The stream must already have the current context. The loop stops a little
 * before `end`, because it reads QUICK_FIELDS words however short a record is. */
static const uint64_t *take_quickly(gct_encoder *encoder, struct stream *stream,
                                    const uint64_t *first, const uint64_t *end)
{
    size_t words = (size_t)(end - first);
    if (words > encoder->words_left)
        words = encoder->words_left;
    if (words <= QUICK_FIELDS)
        return first;
    const uint64_t *stop = first + words - QUICK_FIELDS;

    uint8_t *const first_kind = stream->kinds + stream->kinds_length;
    uint8_t *kinds = first_kind;
    const uint64_t *record = first;
    while (record < stop) {
        __builtin_prefetch(record + PREFETCH_WORDS);
        uint64_t header = *record;
        unsigned kind = gct_record_kind(header);
        struct tile *tile = &encoder->tiles[kind];
        if (__builtin_expect(header != stream->quick_headers[kind], 0))
            break;
        uint64_t *row = tile->next;
#pragma GCC unroll 5
        for (size_t i = 0; i < QUICK_FIELDS; i++)
            row[i * COLUMN_STRIDE] = record[1 + i];
        record += header >> 16;
        *kinds++ = (uint8_t)kind;
        tile->next = ++row;
        if (__builtin_expect(row == tile->end, 0))
            flush_tile(encoder, stream, tile, kind);
    }
    stream->kinds_length += (size_t)(kinds - first_kind);
    count_events(encoder, stream, (size_t)(kinds - first_kind), (size_t)(record - first));
    return record;
}

static size_t data_words(enum gct_field_type type, uint64_t length)
{
    if (!gct_field_is_variable(type))
        return 0;
    if (length > GCT_MAX_EVENT_DATA)
        return GCT_MAX_RECORD_WORDS;
    return (size_t)(type == GCT_FIELD_TEXT ? (length + 7) / 8 : length);
}

/* Copies the fields out, so that they cannot change between being checked and being used. */
static bool read_fields(const struct gct_event_type *type, const uint64_t *record, size_t words,
                        uint64_t fields[GCT_MAX_FIELDS])
{
    size_t needed = 1 + type->field_count;
    if (needed > words || words > GCT_MAX_RECORD_WORDS)
        return false;
    for (unsigned i = 0; i < type->field_count; i++) {
        fields[i] = record[1 + i];
        needed += data_words(type->fields[i].type, fields[i]);
    }
    return needed == words;
}

static void add_data(struct stream *stream, const struct gct_event_type *type,
                     const uint64_t *fields, const uint64_t *data)
{
    uint8_t *out = stream->data + stream->data_length;
    for (unsigned i = 0; i < type->field_count; i++) {
        if (type->fields[i].type == GCT_FIELD_TEXT)
            out = mempcpy(out, data, (size_t)fields[i]);
        if (type->fields[i].type == GCT_FIELD_LIST)
            for (size_t item = 0; item < fields[i]; item++)
                out = gct_put_varint(out, gct_zigzag(data[item] - (item ? data[item - 1] : 0)));
        data += data_words(type->fields[i].type, fields[i]);
    }
    stream->data_length = (size_t)(out - stream->data);
}

/* Tracks where snapshots begin and end. Call it before the event gets its entry number. */
static void follow_snapshots(gct_encoder *encoder, unsigned kind)
{
    struct gct_snapshot_progress *snapshot = &encoder->snapshot;
    if (kind == GCT_EV_snapshot_begin)
        snapshot->began = encoder->next_entry;
    else if (kind == GCT_EV_snapshot_end && snapshot->is_open)
        snapshot->last_ended = (struct gct_entry_span){snapshot->began, encoder->next_entry + 1};
    else
        return;
    snapshot->is_open = kind == GCT_EV_snapshot_begin;
    encoder->drops_snapshot = false;
}

enum gct_take gct_encoder_take(gct_encoder *encoder, const uint64_t **next, const uint64_t *end)
{
    while (*next < end) {
        const uint64_t *record = *next;
        uint64_t header = *record;
        unsigned kind = gct_record_kind(header);
        size_t words = gct_record_words(header);
        if (kind == 0)
            return GCT_TAKE_CONTROL;
        struct tile *tile = &encoder->tiles[kind];
        uint64_t fields[GCT_MAX_FIELDS] = {0};
        if (!tile->schema || header != GCT_RECORD_HEADER(kind, words) ||
            words > (size_t)(end - record) ||
            !read_fields(&tile->schema->type, record, words, fields))
            return GCT_TAKE_INVALID;
        if (encoder->drops_snapshot && tile->stream == GCT_STREAM_SNAPSHOTS) {
            *next = record + words;
            continue;
        }
        if (words + CONTEXT_WORDS > encoder->words_left)
            return GCT_TAKE_FULL;

        const struct gct_event_type *type = &tile->schema->type;
        struct stream *stream = &encoder->streams[tile->stream];
        follow_snapshots(encoder, kind);
        write_context(encoder, stream);
        add_row(encoder, stream, tile, kind, fields, type->field_count);
        if (words > 1 + type->field_count)
            add_data(stream, type, fields, record + 1 + type->field_count);
        count_events(encoder, stream, 1, words);
        *next = record + words;
        if (is_voluminous(tile->stream))
            *next = take_quickly(encoder, stream, *next, end);
    }
    return GCT_TAKE_END;
}

/* Compresses the first `raw_length` bytes of encoder->raw as the payload of `chunk`. */
static struct gct_encoded seal(gct_encoder *encoder, struct gct_chunk chunk, size_t raw_length,
                               struct sealed *out)
{
    uint8_t *payload = out->payload;
    bool is_fast = is_voluminous(gct_stream_of_type(chunk.type)) && !encoder->compresses_harder;
    ZSTD_CCtx_reset(encoder->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, is_fast ? FAST_LEVEL : LEVEL);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, is_fast ? FAST_MIN_MATCH : 0);
    ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_hashLog, is_fast ? FAST_HASH_LOG : 0);
    size_t length =
        ZSTD_compress2(encoder->zstd, payload, sizeof out->payload, encoder->raw, raw_length);
    /* If zstd fails or saves nothing, the payload is stored uncompressed. A reader recognises that
     * by the two lengths being equal. */
    if (ZSTD_isError(length) || length >= raw_length) {
        memcpy(payload, encoder->raw, raw_length);
        length = raw_length;
    }
    chunk.length = length;
    chunk.raw_length = (uint32_t)raw_length;
    chunk.payload_checksum = gct_checksum(payload, length);
    gct_chunk_seal(&chunk);
    out->chunk = chunk;
    return (struct gct_encoded){&out->chunk, sizeof chunk + length};
}

static struct gct_encoded finish_stream(gct_encoder *encoder, enum gct_stream which)
{
    struct stream *stream = &encoder->streams[which];
    if (stream->chunk.event_count == 0)
        return (struct gct_encoded){NULL, 0};

    flush_tile(encoder, stream, &stream->context, GCT_CONTEXT_KIND);
    for (unsigned kind = 1; kind < GCT_WIRE_KINDS; kind++) {
        struct tile *tile = &encoder->tiles[kind];
        if (tile->next != tile->end - GCT_TILE_ROWS && tile->stream == which)
            flush_tile(encoder, stream, tile, kind);
    }
    uint8_t *raw = gct_put_varint(encoder->raw, stream->kinds_length);
    raw = gct_put_varint(raw, stream->tiles_length);
    raw = mempcpy(raw, stream->kinds, stream->kinds_length);
    raw = mempcpy(raw, stream->tiles, stream->tiles_length);
    raw = mempcpy(raw, stream->data, stream->data_length);

    struct gct_chunk chunk = stream->chunk;
    chunk.type = gct_block_type(which);
    chunk.last_entry = stream->next_entry - 1;
    stream->chunk = (struct gct_chunk){0};
    stream->context_written = false;
    stream->kinds_length = stream->tiles_length = stream->data_length = 0;
    return seal(encoder, chunk, (size_t)(raw - encoder->raw), &stream->out);
}

void gct_encoder_finish(gct_encoder *encoder, struct gct_encoded blocks[GCT_STREAM_COUNT])
{
    for (enum gct_stream which = 0; which < GCT_STREAM_COUNT; which++)
        blocks[which] = finish_stream(encoder, which);
    encoder->words_left = encoder->block_set_words;
}

struct gct_encoded gct_encoder_describe(gct_encoder *encoder, const char *properties)
{
    char *text = (char *)encoder->raw;
    size_t length = (size_t)(stpcpy(text, properties) - text);
    length += gct_wire_describe(encoder->table, text + length, sizeof encoder->raw - length);
    assert(length < sizeof encoder->raw);
    return seal(encoder, (struct gct_chunk){.type = GCT_CHUNK_DESCRIPTION}, length,
                &encoder->streams[GCT_STREAM_NAMES].out);
}
