/* Decodes the columns of a tile, and applies the prefilter to its rows. */
#include "read/gct/tile.h"

#include "read/gct/column_decode.h"

#include <string.h>

static const uint64_t zeros[GCT_TILE_ROWS];

static void allocate_columns(struct gct_tile *tile, const struct gct_translation *translation,
                             unsigned column_count)
{
    tile->columns = g_malloc_n(MAX(column_count, 1), sizeof *tile->columns);
    tile->may_pass = g_malloc(GCT_TILE_ROWS);
    for (unsigned i = 0; i < GCT_MAX_FIELDS; i++)
        tile->fields[i] = zeros;
    for (unsigned i = 0; i < column_count; i++)
        if (translation->targets[i] < GCT_MAX_FIELDS)
            tile->fields[translation->targets[i]] = tile->columns[i];
}

static bool decode(struct gct_tile *tile, const struct gct_header *header, unsigned kind,
                   struct gct_bytes bytes)
{
    unsigned column_count = kind == GCT_CONTEXT_KIND
                                ? GCT_CONTEXT_FIELDS
                                : header->wire.kinds[kind].schema.type.field_count;
    if (!tile->columns)
        allocate_columns(tile, &header->translations[kind], column_count);
    const struct gct_decoding_loops *loops = gct_fastest_decoding();
    for (unsigned i = 0; i < column_count; i++)
        if (!gct_column_decode(loops, &bytes, tile->columns[i], tile->rows))
            return false;
    return bytes.next == bytes.end;
}

bool gct_tile_enter(struct gct_tile *tile, const struct gct_selection *selection, unsigned kind,
                    struct gct_bytes bytes, uint32_t rows)
{
    const struct gct_header *header = selection->header;
    unsigned read_as = header->translations[kind].kind;
    const struct gct_schema *schema = &selection->schemas[read_as];
    bool is_plain =
        kind != GCT_CONTEXT_KIND && !header->wire.kinds[kind].schema.has_data && !schema->has_data;
    tile->next_row = 0;
    tile->rows = rows;
    tile->plain_rows = is_plain ? rows : 0;
    tile->chosen = (const uint8_t *)zeros;
    /* Only an unwanted plain tile can be skipped. The texts and lists of all kinds are stored
     * together in event order, so their lengths are always needed. */
    if (is_plain && !selection->wanted[kind])
        return true;
    if (!decode(tile, header, kind, bytes))
        return false;
    if (!selection->wanted[kind])
        return true;
    if (gct_filter_tests_kind(selection->filter, read_as))
        gct_filter_prefilter_rows(selection->filter, schema, tile->fields, rows, tile->may_pass);
    else
        memset(tile->may_pass, 1, rows);
    tile->chosen = tile->may_pass;
    return true;
}

void gct_tile_clear(struct gct_tile *tile)
{
    g_free(tile->columns);
    g_free(tile->may_pass);
}
