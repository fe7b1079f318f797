/* Feeds the bytes of a descriptor to a decompressor, one buffer at a time. */
#include "read/stream_source.h"

#include "read/decompress.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#define BUFFER_BYTES (128U << 10)
#define MAGIC_BYTES 16U /* enough to recognise the kind of compression */

struct gct_stream_source {
    int fd;
    bool ended;
    int os_errno;
    uint64_t taken;
    gct_decompressor *decompressor;
    struct gct_buffer in;
    uint8_t buffer[BUFFER_BYTES];
};

static void refill(struct gct_stream_source *source, size_t least)
{
    struct gct_buffer *in = &source->in;
    *in = (struct gct_buffer){source->buffer, 0, 0};
    while (!source->ended && in->size < least) {
        ssize_t got = read(source->fd, in->bytes + in->size, BUFFER_BYTES - in->size);
        source->os_errno = got < 0 && errno != EINTR ? errno : 0;
        source->ended = got == 0 || source->os_errno;
        in->size += got > 0 ? (size_t)got : 0;
    }
    source->taken += in->size;
}

struct gct_stream_source *gct_stream_source_new(int fd)
{
    struct gct_stream_source *source = g_new0(struct gct_stream_source, 1);
    source->fd = fd;
    refill(source, MAGIC_BYTES);
    source->decompressor = gct_decompressor_new(source->in.bytes, source->in.size);
    return source;
}

void gct_stream_source_free(struct gct_stream_source *source)
{
    gct_decompressor_free(source->decompressor);
    close(source->fd);
    g_free(source);
}

size_t gct_stream_source_read(struct gct_stream_source *source, void *bytes, size_t length,
                              struct gct_error *problem)
{
    struct gct_buffer out = {bytes, length, 0};
    enum gct_cause cause = GCT_OK;
    while ((cause = gct_decompress(source->decompressor, &source->in, &out)) == GCT_OK &&
           out.used < length) {
        if (source->in.used < source->in.size)
            continue;
        if (source->ended)
            break;
        refill(source, 1);
    }
    if (out.used < length && source->os_errno)
        *problem = (struct gct_error){GCT_ERR_IO, source->os_errno, 0};
    else if (cause != GCT_OK)
        *problem = (struct gct_error){cause, 0, 0};
    else if (out.used < length && !gct_decompressor_is_complete(source->decompressor))
        *problem = (struct gct_error){GCT_ERR_COMPRESSION, 0, 0};
    return out.used;
}

uint64_t gct_stream_source_taken(const struct gct_stream_source *source)
{
    return source->taken;
}
