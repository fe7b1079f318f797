/* Builds the preambles, descriptions and blocks of a crafted trace. */
#include "craft.h"

#include "container/varint.h"

#include <string.h>
#include <zstd.h>

GByteArray *craft_begin(struct bytes description)
{
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), GCT_FIRST_CHUNK_OFFSET);
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++)
        craft_chunk(file, (struct gct_chunk){.type = GCT_CHUNK_DESCRIPTION}, description);
    return file;
}

struct gct_chunk craft_header(unsigned kind, uint64_t first_entry, uint32_t events)
{
    struct gct_chunk header = {.type = GCT_STREAM_BULK,
                               .event_count = events,
                               .first_entry = first_entry,
                               .last_entry = first_entry + events - 1,
                               .earliest_ns = 5,
                               .latest_ns = 5};
    header.kinds[kind / 8] = (uint8_t)(1U << kind % 8);
    return header;
}

static void append(GByteArray *to, struct bytes bytes)
{
    g_byte_array_append(to, bytes.data, (guint)bytes.length);
}

uint64_t craft_chunk(GByteArray *file, struct gct_chunk header, struct bytes raw)
{
    g_autofree void *packed = g_malloc(raw.length);
    size_t length = ZSTD_compress(packed, raw.length, raw.data, raw.length, 1);
    struct bytes stored = length < raw.length ? (struct bytes){packed, length} : raw;
    header.length = stored.length;
    header.raw_length = (uint32_t)raw.length;
    header.payload_checksum = gct_checksum(stored.data, stored.length);
    gct_chunk_seal(&header);
    uint64_t offset = file->len;
    append(file, (struct bytes){&header, sizeof header});
    append(file, stored);
    return offset;
}

uint64_t craft_block(GByteArray *file, struct gct_chunk header, struct bytes kinds,
                     struct bytes tiles, struct bytes data)
{
    uint8_t lengths[2 * GCT_MAX_VARINT_BYTES];
    uint8_t *end = gct_put_varint(gct_put_varint(lengths, kinds.length), tiles.length);
    g_autoptr(GByteArray) raw = g_byte_array_new();
    append(raw, (struct bytes){lengths, (size_t)(end - lengths)});
    append(raw, kinds);
    append(raw, tiles);
    append(raw, data);
    return craft_chunk(file, header, (struct bytes){raw->data, raw->len});
}

void craft_save(GByteArray *file, uint64_t entries)
{
    struct gct_preamble preamble = {
        .state = GCT_FILE_CLOSED, .length = file->len, .entries = entries};
    gct_preamble_seal(&preamble);
    for (size_t copy = 0; copy < GCT_HEADER_COPIES; copy++)
        memcpy(file->data + copy * sizeof preamble, &preamble, sizeof preamble);
    save_file(CRAFT_PATH, file->data, file->len);
}
