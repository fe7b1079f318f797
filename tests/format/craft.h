/* Builds traces byte by byte, to test the reader on what the recorder would never write. */
#ifndef GCT_TESTS_FORMAT_CRAFT_H
#define GCT_TESTS_FORMAT_CRAFT_H

#include "container/layout.h"
#include "outcome.h"

struct bytes {
    const void *data;
    size_t length;
};
#define BYTES(text) ((struct bytes){text, sizeof(text) - 1})

/* A tile of one context row: entry 0 in its block, time 5, thread 7. */
#define CONTEXT_TILE   \
    "\x00\x01\x0a\x00" \
    "\x00\x00\x00\x05\x00\x07\x00\x00\x00\x00"

/* Returns the start of a file: space for the preambles, and both copies of the description. */
GByteArray *craft_begin(struct bytes description);

/* Returns the header of a bulk block of consecutive events of one kind, all at time 5. */
struct gct_chunk craft_header(unsigned kind, uint64_t first_entry, uint32_t events);

/* Sets the header's lengths and checksums. Returns the chunk's offset. */
uint64_t craft_chunk(GByteArray *file, struct gct_chunk header, struct bytes raw);
uint64_t craft_block(GByteArray *file, struct gct_chunk header, struct bytes kinds,
                     struct bytes tiles, struct bytes data);

/* Fills in the preambles, and saves the trace as CRAFT_PATH. */
#define CRAFT_PATH "crafted.gct"
void craft_save(GByteArray *file, uint64_t entries);

#endif
