/* The rows of one kind that are being read: one tile at a time, as columns. */
#ifndef GCT_FORMAT_GCT_TILE_H
#define GCT_FORMAT_GCT_TILE_H

#include "format/gct/header.h"
#include "format/gct/varint.h"

/* A little more than a tile, or a row's values would all compete for one set of the cache. */
#define GCT_TILE_STRIDE (GCT_TILE_ROWS + 8U)

/* What a pass over the trace is looking for. */
struct gct_selection {
    const struct gct_header *header;
    const struct gct_schema *schemas; /* the reader's */
    const gct_filter *filter;
    bool wanted[GCT_WIRE_KINDS];
};

struct gct_tile {
    uint32_t next_row;
    uint32_t plain_rows; /* all of them, or 0 if they are contexts or have texts or lists */
    uint32_t rows;
    const uint8_t *chosen; /* by row: 1, or 0 if the filter is sure to refuse it */
    /* The next two are set if a row is chosen, or the rows are not plain. */
    const uint64_t *fields[GCT_MAX_FIELDS]; /* the reader's; an absent one is all 0 */
    uint64_t (*columns)[GCT_TILE_STRIDE];   /* as stored */
    uint8_t *sifted;
};

/* `tile` is all zeros, or has been used for this kind. False if the bytes break the format. */
bool gct_tile_enter(struct gct_tile *tile, const struct gct_selection *selection, unsigned kind,
                    struct gct_bytes bytes, uint32_t rows);
void gct_tile_clear(struct gct_tile *tile);

#endif
