/* Drives zlib or zstd, whichever the magic number at the start of the stream calls for. */
#include "read/decompress.h"

#include <glib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZSTD_BLOCK_HEADER_BYTES 3U
/* `zstd --long` and `zstd --ultra` use this window. gct_cause_text states the limit. */
#define MAX_WINDOW_LOG 27

enum method { PLAIN, GZIP, ZSTD };

struct gct_decompressor {
    enum method method;
    bool complete;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    /* The bytes that zstd expects next: the rest of its block, and the next header. */
    size_t zstd_hint;
};

/* A failed allocation must not be reported as damage. It ends the program, as it does in GLib. */
static void require_memory(bool is_allocated)
{
    if (!is_allocated)
        g_error("out of memory");
}

static enum method method_of(const uint8_t *head, size_t length)
{
    uint32_t magic = 0;
    memcpy(&magic, head, MIN(length, sizeof magic));
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return ZSTD;
    return (magic & 0xffffff) == 0x088b1f ? GZIP : PLAIN;
}

bool gct_is_compressed(const uint8_t *head, size_t length)
{
    return method_of(head, length) != PLAIN;
}

gct_decompressor *gct_decompressor_new(const uint8_t *head, size_t length)
{
    gct_decompressor *decompressor = g_new0(gct_decompressor, 1);
    decompressor->method = method_of(head, length);
    decompressor->complete = decompressor->method == PLAIN;
    if (decompressor->method == GZIP)
        require_memory(inflateInit2(&decompressor->gzip, 16 + MAX_WBITS) == Z_OK);
    if (decompressor->method == ZSTD) {
        decompressor->zstd = ZSTD_createDCtx();
        require_memory(decompressor->zstd != NULL);
        ZSTD_DCtx_setParameter(decompressor->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    return decompressor;
}

void gct_decompressor_free(gct_decompressor *decompressor)
{
    if (decompressor->method == GZIP)
        inflateEnd(&decompressor->gzip);
    ZSTD_freeDCtx(decompressor->zstd);
    g_free(decompressor);
}

static bool step_gzip(gct_decompressor *decompressor, struct gct_buffer *in, struct gct_buffer *out)
{
    z_stream *stream = &decompressor->gzip;
    /* A gzip file may consist of several members, as after `cat a.gz b.gz`. */
    if (decompressor->complete)
        inflateReset(stream);
    stream->next_in = in->bytes + in->used;
    stream->avail_in = (uInt)(in->size - in->used);
    stream->next_out = out->bytes + out->used;
    stream->avail_out = (uInt)(out->size - out->used);
    int result = inflate(stream, Z_NO_FLUSH);
    require_memory(result != Z_MEM_ERROR);
    in->used = in->size - stream->avail_in;
    out->used = out->size - stream->avail_out;
    decompressor->complete = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR;
}

static enum gct_cause step_zstd(gct_decompressor *decompressor, struct gct_buffer *in,
                                struct gct_buffer *out)
{
    /* A call that fails does not report how much it had written. Each call therefore stops at the
     * end of a block, so that damage loses no more than one block. */
    size_t hint = decompressor->zstd_hint;
    size_t step = hint > ZSTD_BLOCK_HEADER_BYTES ? hint - ZSTD_BLOCK_HEADER_BYTES : 1;
    ZSTD_inBuffer from = {in->bytes, in->used + MIN(step, in->size - in->used), in->used};
    ZSTD_outBuffer to = {out->bytes, out->size, out->used};
    size_t result = ZSTD_decompressStream(decompressor->zstd, &to, &from);
    require_memory(ZSTD_getErrorCode(result) != ZSTD_error_memory_allocation);
    in->used = from.pos;
    out->used = to.pos;
    decompressor->zstd_hint = result;
    decompressor->complete = result == 0;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return GCT_ERR_WINDOW;
    return ZSTD_isError(result) ? GCT_ERR_COMPRESSION : GCT_OK;
}

enum gct_cause gct_decompress(gct_decompressor *decompressor, struct gct_buffer *in,
                              struct gct_buffer *out)
{
    if (decompressor->complete && in->used == in->size)
        return GCT_OK;
    if (decompressor->method == GZIP)
        return step_gzip(decompressor, in, out) ? GCT_OK : GCT_ERR_COMPRESSION;
    if (decompressor->method == ZSTD)
        return step_zstd(decompressor, in, out);
    size_t length = MIN(in->size - in->used, out->size - out->used);
    memcpy(out->bytes + out->used, in->bytes + in->used, length);
    in->used += length;
    out->used += length;
    return GCT_OK;
}

bool gct_decompressor_is_complete(const gct_decompressor *decompressor)
{
    return decompressor->complete;
}
