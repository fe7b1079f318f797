/* Decodes one block after another into events. Tiles are decoded only when an event needs them, so
 * a kind that the filter leaves out costs a byte's look for each event. */
#ifndef GCT_FORMAT_GCT_BLOCK_H
#define GCT_FORMAT_GCT_BLOCK_H

#include "format/gct/tile.h"

typedef struct gct_block gct_block;

gct_block *gct_block_new(const struct gct_selection *selection);
void gct_block_free(gct_block *block);

/* What is wrong with a block's header, or GCT_OK. Filters skip a block on its header's word. */
enum gct_cause gct_block_header_fault(const struct gct_header *header,
                                      const struct gct_chunk *chunk);

/* `chunk` has no such fault. `raw` is its decompressed payload; it must stay as it is, with 8 bytes
 * after it. Here and below, false means that the block breaks the format. */
bool gct_block_start(gct_block *block, const struct gct_chunk *chunk, const uint8_t *raw);

bool gct_block_has_events(const gct_block *block);
uint64_t gct_block_next_entry(const gct_block *block);

/* Steps over the events up to and including `last_entry`, or until the batch is full, and adds
 * those that are selected. */
bool gct_block_read(gct_block *block, uint64_t last_entry, struct gct_batch *batch);

#endif
