/* Computes and tests the checksums of preambles and chunks. */
#include "container/layout.h"

/* xxHash is compiled in, so that the recorder needs no library for it. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t gct_checksum(const void *bytes, size_t length)
{
    return (uint32_t)XXH64(bytes, length, 0);
}

void gct_preamble_seal(struct gct_preamble *preamble)
{
    preamble->magic = GCT_FILE_MAGIC;
    preamble->version = GCT_FORMAT_VERSION;
    preamble->checksum = gct_checksum(preamble, offsetof(struct gct_preamble, checksum));
}

bool gct_preamble_is_intact(const struct gct_preamble *preamble)
{
    return preamble->magic == GCT_FILE_MAGIC &&
           preamble->checksum == gct_checksum(preamble, offsetof(struct gct_preamble, checksum));
}

static bool segment_fits(const struct gct_preamble *preamble, uint32_t index)
{
    struct gct_file_range segment = preamble->segments[index];
    bool fits = segment.offset >= GCT_FIRST_CHUNK_OFFSET && segment.offset <= preamble->length &&
                segment.length <= preamble->length - segment.offset;
    for (const struct gct_file_range *other = preamble->segments;
         fits && other < preamble->segments + index; other++)
        fits = segment.offset >= other->offset + other->length ||
               other->offset >= segment.offset + segment.length;
    return fits;
}

bool gct_preamble_is_plausible(const struct gct_preamble *preamble)
{
    bool plausible = preamble->state >= GCT_FILE_OPEN && preamble->state <= GCT_FILE_DISCARDING &&
                     preamble->length >= GCT_FIRST_CHUNK_OFFSET && preamble->length <= INT64_MAX &&
                     preamble->first_entry <= preamble->entries && preamble->entries <= INT64_MAX &&
                     preamble->segment_count <= GCT_MAX_SEGMENTS;
    for (uint32_t i = 0; plausible && i < preamble->segment_count; i++)
        plausible = segment_fits(preamble, i);
    return plausible;
}

void gct_chunk_seal(struct gct_chunk *chunk)
{
    chunk->sync = GCT_CHUNK_SYNC;
    chunk->checksum = gct_checksum(chunk, offsetof(struct gct_chunk, checksum));
}

bool gct_chunk_is_intact(const struct gct_chunk *chunk)
{
    return chunk->sync == GCT_CHUNK_SYNC &&
           chunk->checksum == gct_checksum(chunk, offsetof(struct gct_chunk, checksum));
}

struct gct_chunk gct_removal_chunk(uint64_t events, uint64_t entry)
{
    struct gct_chunk removal = {.type = GCT_CHUNK_REMOVAL,
                                .event_count = events < UINT32_MAX ? (uint32_t)events : UINT32_MAX,
                                .first_entry = entry,
                                .last_entry = entry};
    gct_chunk_seal(&removal);
    return removal;
}
