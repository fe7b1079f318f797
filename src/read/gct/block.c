/* Checks a block, and builds its events from its sequence of kinds, its tiles and its data. */
#include "read/gct/block.h"

#include <gctrail/record.h>
#include <string.h>

#define NO_TILE UINT32_MAX
#define MAX_PICKS 256U

struct stored_tile {
    struct gct_bytes columns;
    uint32_t rows;
    uint32_t next; /* the following tile of the same kind */
};

struct gct_block_decoder {
    const struct gct_selection *selection;
    struct gct_chunk chunk;
    struct gct_bytes kinds;
    struct gct_bytes data;
    GArray *stored_tiles;
    uint32_t next_tiles[GCT_WIRE_KINDS];
    struct gct_tile tiles[GCT_WIRE_KINDS];
    uint64_t entry; /* of the next event */
    struct gct_event context;
    bool context_wanted;
};

gct_block_decoder *gct_block_decoder_new(const struct gct_selection *selection)
{
    gct_block_decoder *block = g_new0(gct_block_decoder, 1);
    block->selection = selection;
    block->stored_tiles = g_array_new(FALSE, FALSE, sizeof(struct stored_tile));
    return block;
}

void gct_block_decoder_free(gct_block_decoder *block)
{
    for (size_t kind = 0; kind < GCT_WIRE_KINDS; kind++)
        gct_tile_clear(&block->tiles[kind]);
    g_array_unref(block->stored_tiles);
    g_free(block);
}

static bool kinds_belong(const struct gct_wire_table *wire, const struct gct_chunk *chunk)
{
    unsigned stream = chunk->type == GCT_CHUNK_SNAPSHOTS ? GCT_STREAM_BULK : chunk->type;
    bool any = false;
    for (unsigned byte = 0; byte < sizeof chunk->kinds; byte++) {
        for (unsigned bits = chunk->kinds[byte]; bits; bits &= bits - 1) {
            unsigned kind = byte * 8 + (unsigned)__builtin_ctz(bits);
            const struct gct_schema *schema = &wire->kinds[kind].schema;
            if (!gct_schema_exists(schema) || gct_stream_of(schema->timing) != stream)
                return false;
            any = true;
        }
    }
    return any;
}

static enum gct_cause header_fault(const struct gct_header *header, const struct gct_chunk *chunk)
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

bool gct_block_check_header(const struct gct_header *header, const struct gct_found_chunk *found)
{
    enum gct_cause fault = header_fault(header, &found->header);
    if (fault != GCT_OK)
        gct_note_bad_chunk(&header->map, found->offset, fault);
    return fault == GCT_OK;
}

static bool is_declared(const gct_block_decoder *block, unsigned kind)
{
    return kind == GCT_CONTEXT_KIND || gct_chunk_has_kind(&block->chunk, kind);
}

static bool index_tiles(gct_block_decoder *block, struct gct_bytes bytes)
{
    uint32_t last_tiles[GCT_WIRE_KINDS];
    for (size_t kind = 0; kind < GCT_WIRE_KINDS; kind++) {
        struct gct_tile *tile = &block->tiles[kind];
        tile->next_row = tile->rows = tile->plain_rows = 0;
        block->next_tiles[kind] = last_tiles[kind] = NO_TILE;
    }
    GArray *tiles = g_array_set_size(block->stored_tiles, 0);
    uint64_t all_rows = 0;
    uint64_t event_rows = 0;
    while (bytes.next < bytes.end) {
        unsigned kind = *bytes.next++;
        uint64_t rows = 0;
        struct gct_bytes length;
        struct stored_tile tile = {.next = NO_TILE};
        if (tiles->len == GCT_MAX_TILES || !is_declared(block, kind) ||
            !gct_take_varint(&bytes, &rows) || rows == 0 || rows > GCT_TILE_ROWS ||
            !gct_take_bytes(&bytes, 2, &length) ||
            !gct_take_bytes(&bytes, length.next[0] | (uint64_t)length.next[1] << 8, &tile.columns))
            return false;
        tile.rows = (uint32_t)rows;
        all_rows += rows;
        event_rows += kind == GCT_CONTEXT_KIND ? 0 : rows;
        if (last_tiles[kind] == NO_TILE)
            block->next_tiles[kind] = tiles->len;
        else
            g_array_index(tiles, struct stored_tile, last_tiles[kind]).next = tiles->len;
        last_tiles[kind] = tiles->len;
        g_array_append_val(tiles, tile);
    }
    return all_rows == (uint64_t)(block->kinds.end - block->kinds.next) &&
           event_rows == block->chunk.event_count;
}

/* Loads the kind's next tile if the current one has no rows left. Returns false if that fails. */
static bool find_row(gct_block_decoder *block, unsigned kind)
{
    struct gct_tile *tile = &block->tiles[kind];
    if (tile->next_row < tile->rows)
        return true;
    if (block->next_tiles[kind] == NO_TILE)
        return false;
    struct stored_tile stored =
        g_array_index(block->stored_tiles, struct stored_tile, block->next_tiles[kind]);
    block->next_tiles[kind] = stored.next;
    return gct_tile_enter(tile, block->selection, kind, stored.columns, stored.rows);
}

static bool take_context(gct_block_decoder *block)
{
    block->kinds.next++;
    if (!find_row(block, GCT_CONTEXT_KIND))
        return false;
    uint32_t row = block->tiles[GCT_CONTEXT_KIND].next_row++;
    uint64_t(*columns)[GCT_TILE_STRIDE] = block->tiles[GCT_CONTEXT_KIND].columns;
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

/* Applies the context rows that come next. Afterwards the decoder is either at an event, whose
 * entry is then known, or at the end of the block. */
static bool take_contexts(gct_block_decoder *block)
{
    while (gct_block_has_events(block) && *block->kinds.next == GCT_CONTEXT_KIND)
        if (!take_context(block))
            return false;
    if (gct_block_has_events(block))
        return block->entry <= block->chunk.last_entry;
    return block->entry == block->chunk.last_entry + 1 && block->data.next == block->data.end;
}

bool gct_block_start(gct_block_decoder *block, const struct gct_chunk *chunk, const uint8_t *raw)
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

bool gct_block_has_events(const gct_block_decoder *block)
{
    return block->kinds.next < block->kinds.end;
}

uint64_t gct_block_next_entry(const gct_block_decoder *block)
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
static bool take_data(gct_block_decoder *block, unsigned kind, uint32_t row,
                      struct gct_event *event, GPtrArray *owner)
{
    const struct gct_header *header = block->selection->header;
    const struct gct_event_type *type = &header->wire.kinds[kind].schema.type;
    const struct gct_translation *translation = &header->translations[kind];
    for (unsigned i = 0; i < GCT_MAX_FIELDS; i++)
        if (!(translation->present >> i & 1))
            event->as.values[i] = translation->blank[i];
    for (unsigned i = 0; i < type->field_count; i++) {
        if (!gct_field_is_variable(type->fields[i].type))
            continue;
        uint64_t length = block->tiles[kind].columns[i][row];
        bool is_text = type->fields[i].type == GCT_FIELD_TEXT;
        void *data = is_text ? take_text(&block->data, length) : take_list(&block->data, length);
        if (!data)
            return false;
        g_ptr_array_add(owner, data);
        unsigned target = translation->targets[i];
        if (target < GCT_MAX_FIELDS)
            event->as.values[target] =
                is_text ? (gct_value){.text = data} : (gct_value){.list = data};
    }
    return true;
}

static inline void build_event(const gct_block_decoder *block, unsigned kind, uint32_t row,
                               uint64_t entry, struct gct_event *event)
{
    const struct gct_translation *translation = &block->selection->header->translations[kind];
    memcpy(event, &block->context, offsetof(struct gct_event, as));
    event->entry = entry;
    event->kind = translation->kind;
    event->present = translation->present;
#pragma GCC unroll 8
    for (unsigned i = 0; i < GCT_MAX_FIELDS; i++)
        event->as.values[i].u = block->tiles[kind].fields[i][row];
}

static bool wants_next_entry(const gct_block_decoder *block)
{
    return block->context_wanted && block->entry >= block->selection->filter->entries.first;
}

static bool hits(const struct gct_selection *selection, const struct gct_event *event)
{
    return gct_filter_hits(selection->filter, &selection->schemas[event->kind], event);
}

static bool read_event_with_data(gct_block_decoder *block, struct gct_batch *batch)
{
    unsigned kind = *block->kinds.next++;
    uint32_t row = block->tiles[kind].next_row++;
    struct gct_event *event = &batch->events[batch->count];
    build_event(block, kind, row, block->entry, event);
    guint data_before = batch->data->len;
    if (!take_data(block, kind, row, event, batch->data))
        return false;
    if (block->tiles[kind].chosen[row] && wants_next_entry(block) &&
        (!gct_filter_searches(block->selection->filter) || hits(block->selection, event)))
        batch->count++;
    else
        g_ptr_array_set_size(batch->data, (gint)data_before);
    block->entry++;
    return true;
}

struct pick {
    uint32_t at; /* the event's index in the sequence of kinds */
    uint32_t row;
};

/* Reads events for as long as the current tiles have plain rows for them. The wanted events are
 * picked in one loop and built in another, so that no branch depends on an event's kind. The
 * processor could not predict such a branch. */
static void read_plain_events(gct_block_decoder *block, uint64_t last_entry,
                              struct gct_batch *batch)
{
    const gct_filter *filter = block->selection->filter;
    if (block->entry < filter->entries.first)
        last_entry = MIN(last_entry, filter->entries.first - 1);
    const uint8_t *kinds = block->kinds.next;
    const size_t length =
        (size_t)MIN((uint64_t)(block->kinds.end - kinds), last_entry - block->entry + 1);
    const size_t space = MIN(batch->capacity - batch->count, MAX_PICKS);
    const unsigned is_wanted = wants_next_entry(block);
    struct pick picks[MAX_PICKS];
    size_t picked = 0;
    uint32_t at = 0;
    for (; at < length && picked < space; at++) {
        struct gct_tile *tile = &block->tiles[kinds[at]];
        uint32_t row = tile->next_row;
        if (row >= tile->plain_rows)
            break;
        tile->next_row = row + 1;
        picks[picked] = (struct pick){at, row};
        picked += tile->chosen[row] & is_wanted ? 1 : 0;
    }

    const bool searches = gct_filter_searches(filter);
    struct gct_event *restrict event = &batch->events[batch->count];
    for (const struct pick *pick = picks; pick < picks + picked; pick++) {
        build_event(block, kinds[pick->at], pick->row, block->entry + pick->at, event);
        event += !searches || hits(block->selection, event);
    }
    batch->count = (size_t)(event - batch->events);
    block->kinds.next += at;
    block->entry += at;
}

static bool read_some(gct_block_decoder *block, uint64_t last_entry, struct gct_batch *batch)
{
    unsigned kind = *block->kinds.next;
    if (kind == GCT_CONTEXT_KIND)
        return take_context(block);
    if (!find_row(block, kind))
        return false;
    if (block->tiles[kind].plain_rows == 0)
        return read_event_with_data(block, batch);
    read_plain_events(block, last_entry, batch);
    return true;
}

bool gct_block_read(gct_block_decoder *block, uint64_t last_entry, struct gct_batch *batch)
{
    last_entry = MIN(last_entry, block->chunk.last_entry);
    while (gct_block_has_events(block) && block->entry <= last_entry &&
           batch->count < batch->capacity)
        if (!read_some(block, last_entry, batch))
            return false;
    return take_contexts(block);
}
