/* The shapes whose input is a trace's own bytes. A mutation that only breaks a checksum or a length
 * would test nothing new. So checksums are nearly always repaired first, and lengths too unless the
 * input's `manner` says otherwise. */
#include "container/ring.h"
#include "read/mlpd/mlpd.h"
#include "trial.h"

#include <string.h>
#include <zstd.h>

enum { KEEPS_LENGTHS = 1, KEEPS_CHECKSUMS = 255 };

/* Returns the offset of the next occurrence of the magic bytes, or else the end. */
static size_t find_mark(const GByteArray *bytes, size_t from, uint32_t mark)
{
    const uint8_t *found = from < bytes->len
                               ? memmem(bytes->data + from, bytes->len - from, &mark, sizeof mark)
                               : NULL;
    return found ? (size_t)(found - bytes->data) : bytes->len;
}

static void seal_checkpoints(uint8_t *area, size_t length)
{
    struct gct_ring_state states[GCT_RINGS_PER_THREAD];
    if (length < sizeof states)
        return;
    memcpy(states, area, sizeof states);
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; role++)
        for (size_t i = 0; i < G_N_ELEMENTS(states->checkpoints); i++)
            states[role].checkpoints[i].checksum =
                gct_checkpoint_checksum(&states[role].checkpoints[i]);
    memcpy(area, states, sizeof states);
}

static void seal_chunk(uint8_t *start, size_t room, bool keeps_lengths)
{
    struct gct_chunk chunk;
    memcpy(&chunk, start, sizeof chunk);
    uint8_t *payload = start + sizeof chunk;
    room -= sizeof chunk;
    if (!keeps_lengths && chunk.type != GCT_CHUNK_SEGMENT) {
        if (chunk.raw_length == chunk.length)
            chunk.raw_length = (uint32_t)room;
        chunk.length = room;
    }
    if (chunk.type == GCT_CHUNK_RINGS && chunk.length <= room && chunk.raw_length <= chunk.length)
        seal_checkpoints(payload + chunk.length - chunk.raw_length, chunk.raw_length);
    chunk.payload_checksum = gct_checksum(payload, (size_t)MIN(chunk.length, room));
    gct_chunk_seal(&chunk);
    memcpy(start, &chunk, sizeof chunk);
}

static void seal_gct(GByteArray *bytes, uint8_t manner)
{
    if (manner == KEEPS_CHECKSUMS || bytes->len < GCT_FIRST_CHUNK_OFFSET)
        return;
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++) {
        struct gct_preamble preamble;
        memcpy(&preamble, bytes->data + copy * sizeof preamble, sizeof preamble);
        if (!(manner & KEEPS_LENGTHS))
            preamble.length = bytes->len;
        preamble.checksum = gct_checksum(&preamble, offsetof(struct gct_preamble, checksum));
        memcpy(bytes->data + copy * sizeof preamble, &preamble, sizeof preamble);
    }
    size_t at = find_mark(bytes, GCT_FIRST_CHUNK_OFFSET, GCT_CHUNK_SYNC);
    while (bytes->len - at >= sizeof(struct gct_chunk)) {
        size_t next = find_mark(bytes, at + sizeof(struct gct_chunk), GCT_CHUNK_SYNC);
        seal_chunk(bytes->data + at, next - at, manner & KEEPS_LENGTHS);
        at = next;
    }
}

/* Cuts each ring down to what lies before its head. */
static void append_small_rings(GByteArray *to, const uint8_t *area)
{
    struct gct_ring_state states[GCT_RINGS_PER_THREAD];
    memcpy(states, area, sizeof states);
    g_autoptr(GByteArray) words = g_byte_array_new();
    area += sizeof states;
    for (struct gct_ring_state *state = states; state < states + GCT_RINGS_PER_THREAD; state++) {
        uint64_t head = (state->head.address - state->base) / sizeof(uint64_t);
        uint64_t kept = MIN(head + GCT_CONTEXT_RECORD_WORDS, state->capacity);
        g_byte_array_append(words, area, (guint)(kept * sizeof(uint64_t)));
        area += state->capacity * sizeof(uint64_t);
        state->capacity = kept;
    }
    g_byte_array_append(to, (const uint8_t *)states, sizeof states);
    g_byte_array_append(to, words->data, words->len);
}

/* Returns the trace with only one description, and with nothing compressed. */
static GByteArray *unpack_gct(const char *path)
{
    g_autoptr(GByteArray) file = load_trace(path, "gct");
    if (!file)
        return NULL;
    GByteArray *plain = g_byte_array_append(g_byte_array_new(), file->data, GCT_FIRST_CHUNK_OFFSET);
    struct gct_chunk chunk;
    for (size_t at = GCT_FIRST_CHUNK_OFFSET; at + sizeof chunk <= file->len;) {
        memcpy(&chunk, file->data + at, sizeof chunk);
        const uint8_t *stored = file->data + at + sizeof chunk;
        if (!gct_chunk_is_intact(&chunk) || chunk.length > file->len - at - sizeof chunk)
            break;
        at += sizeof chunk + chunk.length;
        g_autoptr(GByteArray) raw = g_byte_array_new();
        if (chunk.type == GCT_CHUNK_DESCRIPTION && plain->len > GCT_FIRST_CHUNK_OFFSET)
            continue;
        if (chunk.type == GCT_CHUNK_RINGS)
            append_small_rings(raw, stored + chunk.length - chunk.raw_length);
        else if (chunk.length >= chunk.raw_length)
            g_byte_array_append(raw, stored, (guint)chunk.length);
        else
            ZSTD_decompress(g_byte_array_set_size(raw, chunk.raw_length)->data, chunk.raw_length,
                            stored, chunk.length);
        chunk.length = chunk.raw_length = raw->len;
        g_byte_array_append(plain, (const uint8_t *)&chunk, sizeof chunk);
        g_byte_array_append(plain, raw->data, raw->len);
    }
    return plain;
}

static void set_buffer_lengths(GByteArray *bytes, uint8_t manner)
{
    const uint32_t magic = 0x4d504c01;
    size_t at = find_mark(bytes, 0, magic);
    while (!(manner & KEEPS_LENGTHS) && bytes->len - at >= GCT_MLPD_BUFFER_HEADER_BYTES) {
        size_t next = find_mark(bytes, at + GCT_MLPD_BUFFER_HEADER_BYTES, magic);
        uint32_t length = (uint32_t)(next - at - GCT_MLPD_BUFFER_HEADER_BYTES);
        memcpy(bytes->data + at + sizeof magic, &length, sizeof length);
        at = next;
    }
}

static GByteArray *load_mlpd(const char *path)
{
    return load_trace(path, "mlpd");
}

/* The input is sometimes compressed, and perhaps cut, since the reader treats a stream differently
 * from a file. */
static void pack_sgen(GByteArray *bytes, uint8_t manner)
{
    enum { FIRST_PACKED = 240 };
    if (manner < FIRST_PACKED)
        return;
    size_t room = ZSTD_compressBound(bytes->len);
    g_autofree uint8_t *packed = g_malloc(room);
    size_t length = ZSTD_compress(packed, room, bytes->data, bytes->len, 1);
    g_byte_array_append(g_byte_array_set_size(bytes, 0), packed, (guint)length - manner % 2);
}

static GByteArray *load_sgen(const char *path)
{
    return load_trace(path, "sgen");
}

const struct shape gct_shape = {"gct", seal_gct, unpack_gct};
const struct shape mlpd_shape = {"mlpd", set_buffer_lengths, load_mlpd};
const struct shape sgen_shape = {"sgen", pack_sgen, load_sgen};
