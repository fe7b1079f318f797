/* Decodes a tile into columns. A tile holds some events of one kind, with a row for each event and
 * a column for each field. A row is plain if it is an event without texts or lists. */
#ifndef GCT_READ_GCT_TILE_H
#define GCT_READ_GCT_TILE_H

#include "container/varint.h"
#include "read/batch.h"
#include "read/gct/header.h"

/* The columns are a little further apart than they need be. Otherwise all the values of a row would
 * compete for one set of the cache. */
#define GCT_TILE_STRIDE (GCT_TILE_ROWS + 8U)

/* What a pass over the trace is looking for. */
struct gct_selection {
    const struct gct_header *header;
    const struct gct_schema *schemas; /* indexed by the reader's kinds */
    const gct_filter *filter;
    bool wanted[GCT_WIRE_KINDS];
};

struct gct_tile {
    uint32_t next_row;
    uint32_t plain_rows; /* equal to `rows` if the rows are plain, and otherwise 0 */
    uint32_t rows;
    const uint8_t *chosen; /* for each row, 0 if the filter certainly rejects it, and otherwise 1 */
    /* The next two are valid if the kind is wanted, or if its rows are not plain. */
    const uint64_t *fields[GCT_MAX_FIELDS]; /* in the reader's order; an absent field is all 0 */
    uint64_t (*columns)[GCT_TILE_STRIDE];   /* in the file's order */
    uint8_t *may_pass;
};

/* Makes `bytes` the current tile. `tile` must be all zeros, or have been used for the same kind.
 * Returns false if the bytes break the format. */
bool gct_tile_enter(struct gct_tile *tile, const struct gct_selection *selection, unsigned kind,
                    struct gct_bytes bytes, uint32_t rows);
void gct_tile_clear(struct gct_tile *tile);

#endif
