/* One interface for decompressing a gzip or a zstd stream. */
#ifndef GCT_READ_DECOMPRESS_H
#define GCT_READ_DECOMPRESS_H

#include <gctrail/read.h>

typedef struct gct_decompressor gct_decompressor;

struct gct_buffer {
    uint8_t *bytes;
    size_t size;
    size_t used;
};

bool gct_is_compressed(const uint8_t *head, size_t length);

/* Returns a decompressor for the stream that begins with `head`. If that stream is not compressed,
 * the decompressor only copies it. */
gct_decompressor *gct_decompressor_new(const uint8_t *head, size_t length);
void gct_decompressor_free(gct_decompressor *decompressor);

/* Advances `used` in both buffers. Returns what is wrong with the stream, or GCT_OK. */
enum gct_cause gct_decompress(gct_decompressor *decompressor, struct gct_buffer *in,
                              struct gct_buffer *out);

/* Whether the bytes so far form a whole stream, so that nothing is missing if the input ends
 * here. */
bool gct_decompressor_is_complete(const gct_decompressor *decompressor);

#endif
