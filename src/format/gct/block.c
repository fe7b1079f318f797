#include "format/gct/block.h"

#include "format/gct/column.h"

#include <gctrail/record.h>
#include <string.h>

#define NO_TILE UINT32_MAX

struct tile {
    struct gct_bytes columns;
    uint32_t rows;
    uint32_t next; /* the following tile of the same kind */
};

/* The tile of one kind that is being read. */
struct rows {
    uint64_t (*columns)[GCT_TILE_ROWS];
    uint32_t next;
    uint32_t count;
    uint32_t next_tile;
};

struct gct_block {
    const struct gct_header *header;
    const struct gct_schema *schemas;
    const struct gct_selection *selection;
    struct gct_chunk chunk;
    struct gct_bytes kinds;
    struct gct_bytes data;
    GArray *tiles;
    struct rows rows[GCT_WIRE_KINDS];
    uint64_t entry; /* of the next event */
    struct gct_event context;
    bool context_wanted;
};

gct_block *gct_block_new(const struct gct_header *header, const struct gct_schema *schemas,
                         const struct gct_selection *selection)
{
    gct_block *block = g_new0(gct_block, 1);
    block->header = header;
    block->schemas = schemas;
    block->selection = selection;
    block->tiles = g_array_new(FALSE, FALSE, sizeof(struct tile));
    return block;
}

void gct_block_free(gct_block *block)
{
    for (size_t kind = 0; kind < GCT_WIRE_KINDS; kind++)
        g_free(block->rows[kind].columns);
    g_array_unref(block->tiles);
    g_free(block);
}

static const struct gct_event_type *stored_type(const gct_block *block, unsigned kind)
{
    return &block->header->wire.kinds[kind].schema.type;
}

static bool kinds_belong(const struct gct_wire_table *wire, const struct gct_chunk *chunk)
{
    bool any = false;
    for (unsigned byte = 0; byte < sizeof chunk->kinds; byte++) {
        for (unsigned bits = chunk->kinds[byte]; bits; bits &= bits - 1) {
            unsigned kind = byte * 8 + (unsigned)__builtin_ctz(bits);
            const struct gct_schema *schema = &wire->kinds[kind].schema;
            if (!gct_schema_exists(schema) || gct_stream_of(schema->timing) != chunk->type)
                return false;
            any = true;
        }
    }
    return any;
}

enum gct_cause gct_block_header_fault(const struct gct_header *header,
                                      const struct gct_chunk *chunk)
{
    if (chunk->flags & ~GCT_CHUNK_INHERITED)
        return GCT_ERR_VERSION;
    uint64_t entries = header->has_preamble ? header->preamble.entries : UINT64_MAX;
    bool sound = chunk->first_entry <= chunk->last_entry && chunk->last_entry < entries &&
                 chunk->event_count > 0 &&
                 chunk->event_count - 1 <= chunk->last_entry - chunk->first_entry &&
                 chunk->earliest_ns <= chunk->latest_ns && kinds_belong(&header->wire, chunk);
    return sound ? GCT_OK : GCT_ERR_MALFORMED;
}

static bool is_declared(const gct_block *block, unsigned kind)
{
    return kind == GCT_CONTEXT_KIND || gct_chunk_has_kind(&block->chunk, kind);
}

static bool index_tiles(gct_block *block, struct gct_bytes bytes)
{
    uint32_t last_tiles[GCT_WIRE_KINDS];
    for (size_t kind = 0; kind < GCT_WIRE_KINDS; kind++) {
        block->rows[kind].next = block->rows[kind].count = 0;
        block->rows[kind].next_tile = last_tiles[kind] = NO_TILE;
    }
    g_array_set_size(block->tiles, 0);
    uint64_t all_rows = 0;
    uint64_t event_rows = 0;
    while (bytes.next < bytes.end) {
        unsigned kind = *bytes.next++;
        uint64_t rows = 0;
        struct gct_bytes length;
        struct tile tile = {.next = NO_TILE};
        if (block->tiles->len == GCT_MAX_TILES || !is_declared(block, kind) ||
            !gct_take_varint(&bytes, &rows) || rows == 0 || rows > GCT_TILE_ROWS ||
            !gct_take_bytes(&bytes, 2, &length) ||
            !gct_take_bytes(&bytes, length.next[0] | (uint64_t)length.next[1] << 8, &tile.columns))
            return false;
        tile.rows = (uint32_t)rows;
        all_rows += rows;
        event_rows += kind == GCT_CONTEXT_KIND ? 0 : rows;
        if (last_tiles[kind] == NO_TILE)
            block->rows[kind].next_tile = block->tiles->len;
        else
            g_array_index(block->tiles, struct tile, last_tiles[kind]).next = block->tiles->len;
        last_tiles[kind] = block->tiles->len;
        g_array_append_val(block->tiles, tile);
    }
    return all_rows == (uint64_t)(block->kinds.end - block->kinds.next) &&
           event_rows == block->chunk.event_count;
}

static __attribute__((noinline)) bool decode_tile(gct_block *block, unsigned kind)
{
    struct rows *rows = &block->rows[kind];
    if (rows->next_tile == NO_TILE)
        return false;
    struct tile tile = g_array_index(block->tiles, struct tile, rows->next_tile);
    unsigned field_count =
        kind == GCT_CONTEXT_KIND ? GCT_CONTEXT_FIELDS : stored_type(block, kind)->field_count;
    if (!rows->columns)
        rows->columns = g_malloc_n(MAX(field_count, 1), sizeof *rows->columns);
    for (unsigned i = 0; i < field_count; i++)
        if (!gct_column_decode(&tile.columns, rows->columns[i], tile.rows))
            return false;
    *rows = (struct rows){rows->columns, 0, tile.rows, tile.next};
    return tile.columns.next == tile.columns.end;
}

static inline bool take_row(gct_block *block, unsigned kind, uint32_t *row)
{
    struct rows *rows = &block->rows[kind];
    if (rows->next == rows->count && !decode_tile(block, kind))
        return false;
    *row = rows->next++;
    return true;
}

static bool take_context(gct_block *block)
{
    uint32_t row = 0;
    if (!take_row(block, GCT_CONTEXT_KIND, &row))
        return false;
    uint64_t(*columns)[GCT_TILE_ROWS] = block->rows[GCT_CONTEXT_KIND].columns;
    const struct gct_chunk *chunk = &block->chunk;
    if (!(chunk->flags & GCT_CHUNK_INHERITED)) {
        uint64_t offset = columns[GCT_CONTEXT_ENTRY][row];
        if (offset > chunk->last_entry - chunk->first_entry ||
            chunk->first_entry + offset < block->entry)
            return false;
        block->entry = chunk->first_entry + offset;
    }
    struct gct_event *context = &block->context;
    context->time_ns = columns[GCT_CONTEXT_TIME][row];
    context->thread = columns[GCT_CONTEXT_THREAD][row];
    context->worker = (uint16_t)columns[GCT_CONTEXT_WORKER][row];
    context->flags = columns[GCT_CONTEXT_FLAGS][row] & GCT_CONTEXT_LATE ? GCT_EVENT_LATE : 0;
    block->context_wanted =
        gct_filter_wants_context(block->selection->filter, context->time_ns, context->thread);
    return context->time_ns >= chunk->earliest_ns && context->time_ns <= chunk->latest_ns;
}

/* Leaves the block at an event, whose entry is then known, or at its end. */
static bool take_contexts(gct_block *block)
{
    for (; gct_block_has_events(block) && *block->kinds.next == GCT_CONTEXT_KIND;
         block->kinds.next++)
        if (!take_context(block))
            return false;
    if (gct_block_has_events(block))
        return block->entry <= block->chunk.last_entry;
    return block->entry == block->chunk.last_entry + 1 && block->data.next == block->data.end;
}

bool gct_block_start(gct_block *block, const struct gct_chunk *chunk, const uint8_t *raw)
{
    block->chunk = *chunk;
    block->entry = chunk->first_entry;
    block->data = (struct gct_bytes){raw, raw + chunk->raw_length};
    uint64_t kinds_length = 0;
    uint64_t tiles_length = 0;
    struct gct_bytes tiles;
    return gct_take_varint(&block->data, &kinds_length) &&
           gct_take_varint(&block->data, &tiles_length) &&
           gct_take_bytes(&block->data, kinds_length, &block->kinds) &&
           gct_take_bytes(&block->data, tiles_length, &tiles) && gct_block_has_events(block) &&
           *block->kinds.next == GCT_CONTEXT_KIND && index_tiles(block, tiles) &&
           take_contexts(block) && block->entry == chunk->first_entry;
}

bool gct_block_has_events(const gct_block *block)
{
    return block->kinds.next < block->kinds.end;
}

uint64_t gct_block_next_entry(const gct_block *block)
{
    return block->entry;
}

static void *take_text(struct gct_bytes *data, uint64_t length)
{
    struct gct_bytes text;
    if (length > GCT_MAX_EVENT_DATA || !gct_take_bytes(data, length, &text))
        return NULL;
    return g_strndup((const char *)text.next, (size_t)length);
}

static void *take_list(struct gct_bytes *data, uint64_t count)
{
    if (count > GCT_MAX_EVENT_DATA / sizeof(uint64_t))
        return NULL;
    struct list {
        struct gct_u64_list list;
        uint64_t items[];
    } *stored = g_malloc(sizeof *stored + (size_t)count * sizeof(uint64_t));
    stored->list = (struct gct_u64_list){stored->items, (size_t)count};
    uint64_t item = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = 0;
        if (!gct_take_varint(data, &code)) {
            g_free(stored);
            return NULL;
        }
        stored->items[i] = item += gct_unzigzag(code);
    }
    return stored;
}

/* Takes the row's texts and lists from the block's data, and puts them in the event. */
static bool take_data(gct_block *block, unsigned kind, uint32_t row, struct gct_event *event,
                      GPtrArray *owner)
{
    const struct gct_event_type *type = stored_type(block, kind);
    for (unsigned i = 0; i < type->field_count; i++) {
        if (!gct_field_is_variable(type->fields[i].type))
            continue;
        uint64_t length = block->rows[kind].columns[i][row];
        bool is_text = type->fields[i].type == GCT_FIELD_TEXT;
        void *data = is_text ? take_text(&block->data, length) : take_list(&block->data, length);
        if (!data)
            return false;
        g_ptr_array_add(owner, data);
        unsigned target = block->header->translations[kind].targets[i];
        if (target < GCT_MAX_FIELDS)
            event->as.values[target] =
                is_text ? (gct_value){.text = data} : (gct_value){.list = data};
    }
    return true;
}

static inline void build_event(const gct_block *block, unsigned kind, uint32_t row,
                               struct gct_event *event)
{
    const struct gct_translation *translation = &block->header->translations[kind];
    memcpy(event, &block->context, offsetof(struct gct_event, as));
    memcpy(event->as.values, translation->blank, sizeof translation->blank);
    event->entry = block->entry;
    event->kind = translation->kind;
    event->present = translation->present;
    uint64_t(*columns)[GCT_TILE_ROWS] = block->rows[kind].columns;
    for (unsigned i = 0, count = stored_type(block, kind)->field_count; i < count; i++)
        if (translation->targets[i] < GCT_MAX_FIELDS)
            event->as.values[translation->targets[i]].u = columns[i][row];
}

static inline bool read_event(gct_block *block, unsigned kind, struct gct_batch *batch)
{
    const gct_filter *filter = block->selection->filter;
    bool has_data = block->header->wire.kinds[kind].schema.has_data;
    bool kind_wanted = block->selection->wanted[kind];
    /* Data is stored in event order, so it has to be stepped over in any case. */
    if (!kind_wanted && !has_data)
        return block->rows[kind].next_tile != NO_TILE;
    uint32_t row = 0;
    if (!take_row(block, kind, &row))
        return false;
    bool wanted = kind_wanted && block->context_wanted && block->entry >= filter->entries.first;
    if (!wanted && !has_data)
        return true;

    struct gct_event *event = &batch->events[batch->count];
    build_event(block, kind, row, event);
    guint data_before = batch->data->len;
    if (has_data && !take_data(block, kind, row, event, batch->data))
        return false;
    if (wanted && (!gct_filter_searches(filter) ||
                   gct_filter_hits(filter, &block->schemas[event->kind], event)))
        batch->count++;
    else if (has_data)
        g_ptr_array_set_size(batch->data, (gint)data_before);
    return true;
}

bool gct_block_read(gct_block *block, uint64_t last_entry, struct gct_batch *batch)
{
    last_entry = MIN(last_entry, block->chunk.last_entry);
    while (gct_block_has_events(block) && block->entry <= last_entry &&
           batch->count < batch->capacity) {
        unsigned kind = *block->kinds.next++;
        if (kind == GCT_CONTEXT_KIND ? !take_context(block) : !read_event(block, kind, batch))
            return false;
        block->entry += kind != GCT_CONTEXT_KIND;
    }
    return take_contexts(block);
}
