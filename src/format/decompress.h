/* One way to call zlib and zstd on a stream. */
#ifndef GCT_FORMAT_DECOMPRESS_H
#define GCT_FORMAT_DECOMPRESS_H

#include <gctrail/read.h>

typedef struct gct_decompressor gct_decompressor;

struct gct_buffer {
    uint8_t *bytes;
    size_t size;
    size_t used;
};

bool gct_is_compressed(const uint8_t *head, size_t length);

/* For the stream that begins with `head`. One that is not compressed is passed through. */
gct_decompressor *gct_decompressor_new(const uint8_t *head, size_t length);
void gct_decompressor_free(gct_decompressor *decompressor);

/* Advances `used` in both buffers. Returns what is wrong with the stream, or GCT_OK. */
enum gct_cause gct_decompress(gct_decompressor *decompressor, struct gct_buffer *in,
                              struct gct_buffer *out);

/* Whether the stream could end where it stands. */
bool gct_decompressor_is_complete(const gct_decompressor *decompressor);

#endif
