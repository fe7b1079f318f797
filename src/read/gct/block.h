/* Decodes the blocks of one stream into events. container/layout.h describes a block.
 *
 * A tile is decoded only when an event needs it. So for a kind that the filter leaves out, each
 * event costs only a look at the one byte that gives its kind. */
#ifndef GCT_READ_GCT_BLOCK_H
#define GCT_READ_GCT_BLOCK_H

#include "read/gct/tile.h"

typedef struct gct_block_decoder gct_block_decoder;

gct_block_decoder *gct_block_decoder_new(const struct gct_selection *selection);
void gct_block_decoder_free(gct_block_decoder *block);

/* Returns whether a block's header is sound, and notes the damage if it is not. A pass relies on
 * the header to skip blocks that its filter does not want. */
bool gct_block_check_header(const struct gct_header *header, const struct gct_found_chunk *found);

/* Whether the block holds the rest of a snapshot whose beginning a size limit has removed. */
static inline bool gct_block_is_outdated(const struct gct_header *header,
                                         const struct gct_chunk *chunk)
{
    return chunk->type == GCT_CHUNK_SNAPSHOTS && chunk->first_entry < header->preamble.first_entry;
}

/* Starts on a block whose header has passed gct_block_check_header. `raw` is its decompressed
 * payload, which must stay unchanged and be followed by 8 readable bytes. Returns false if the
 * block breaks the format. */
bool gct_block_start(gct_block_decoder *block, const struct gct_chunk *chunk, const uint8_t *raw);

bool gct_block_has_events(const gct_block_decoder *block);
uint64_t gct_block_next_entry(const gct_block_decoder *block);

/* Adds the selected events up to and including `last_entry` to the batch, and stops early if the
 * batch is full. Returns false if the block breaks the format. */
bool gct_block_read(gct_block_decoder *block, uint64_t last_entry, struct gct_batch *batch);

#endif
