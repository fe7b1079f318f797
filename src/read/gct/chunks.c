/* Walks from chunk to chunk, searches for the next intact header after damage, and decompresses
 * payloads. */
#include "read/gct/chunks.h"

#include "container/file_io.h"

#include <errno.h>
#include <string.h>

#define SEARCH_WINDOW_BYTES 16384U
#define RAW_PADDING 8U

struct gct_walk gct_walk_begin(const struct gct_chunk_map *map)
{
    return (struct gct_walk){.map = map, .offset = map->regions[0].start};
}

void gct_note_bad_chunk(const struct gct_chunk_map *map, uint64_t offset, enum gct_cause cause)
{
    /* The recorder rewrites only segments, and those are the regions after the first. */
    bool reused = false;
    for (size_t i = 1; map->segments_may_be_reused && i < map->count; i++)
        reused |= offset >= map->regions[i].start && offset < map->regions[i].end;
    gct_damage_note(map->damage,
                    (struct gct_error){reused ? GCT_ERR_OVERWRITTEN : cause, 0, offset});
}

static bool read_bytes(const struct gct_chunk_map *map, int fd, void *bytes, size_t length,
                       uint64_t offset)
{
    int os_errno = gct_read_at(fd, bytes, length, offset);
    if (os_errno == ENODATA)
        gct_damage_note(map->damage, (struct gct_error){GCT_ERR_TRUNCATED, 0, offset});
    else if (os_errno)
        gct_damage_note(map->damage, (struct gct_error){GCT_ERR_IO, os_errno, offset});
    return !os_errno;
}

static bool is_kept_in_segments(unsigned type)
{
    return type == GCT_STREAM_PHASES || type == GCT_STREAM_BULK || type == GCT_CHUNK_SNAPSHOTS ||
           type == GCT_CHUNK_REMOVAL;
}

static bool belongs_at(const struct gct_chunk *header, const struct gct_chunk_region *region,
                       uint64_t offset)
{
    return gct_chunk_is_intact(header) && header->length <= region->end - offset - sizeof *header &&
           !(region->events_elsewhere && is_kept_in_segments(header->type));
}

/* Returns the offset of the first intact header from `offset` on, or else the end of the region. */
static uint64_t search_header(const struct gct_chunk_map *map,
                              const struct gct_chunk_region *region, uint64_t offset)
{
    uint8_t window[SEARCH_WINDOW_BYTES];
    struct gct_chunk header;
    const uint32_t sync = GCT_CHUNK_SYNC;
    while (region->readable_end - offset >= sizeof header) {
        size_t length = (size_t)MIN(sizeof window, region->readable_end - offset);
        if (!read_bytes(map, region->fd, window, length, offset))
            break;
        size_t starts = length - sizeof header + 1;
        for (size_t at = 0; at < starts; at++) {
            const uint8_t *hit =
                memmem(window + at, starts - at + sizeof sync - 1, &sync, sizeof sync);
            if (!hit)
                break;
            at = (size_t)(hit - window);
            memcpy(&header, hit, sizeof header);
            if (belongs_at(&header, region, offset + at))
                return offset + at;
        }
        offset += starts;
    }
    return region->end;
}

static bool next_in_region(struct gct_walk *walk, struct gct_found_chunk *found)
{
    const struct gct_chunk_region *region = &walk->map->regions[walk->region];
    struct gct_chunk *header = &found->header;
    bool cut = region->readable_end < region->end;
    walk->passed_damage |= region->follows_damage && walk->offset == region->start;
    while (walk->offset < region->readable_end) {
        found->fd = region->fd;
        found->offset = walk->offset;
        if (region->readable_end - walk->offset < sizeof *header) {
            if (!cut)
                gct_note_bad_chunk(walk->map, walk->offset, GCT_ERR_NO_BLOCK);
            break;
        }
        if (!read_bytes(walk->map, region->fd, header, sizeof *header, walk->offset))
            break;
        if (belongs_at(header, region, walk->offset)) {
            walk->offset += sizeof *header + header->length;
            if (walk->offset <= region->readable_end)
                return true;
        } else {
            gct_note_bad_chunk(walk->map, walk->offset, GCT_ERR_NO_BLOCK);
            walk->passed_damage = true;
            walk->offset = search_header(walk->map, region, walk->offset + 1);
        }
    }
    walk->passed_damage |= cut || walk->offset != region->end;
    return false;
}

bool gct_walk_next(struct gct_walk *walk, struct gct_found_chunk *found)
{
    while (walk->region < walk->map->count) {
        if (next_in_region(walk, found))
            return true;
        if (++walk->region < walk->map->count)
            walk->offset = walk->map->regions[walk->region].start;
    }
    return false;
}

struct gct_survey {
    struct gct_chunk_map map;
    struct gct_walk walk;
};

gct_survey *gct_survey_new(int fd, uint64_t start, uint64_t end)
{
    gct_survey *survey = g_new(gct_survey, 1);
    /* The region counts as cut, so that a last chunk that is not whole is no damage. */
    survey->map = (struct gct_chunk_map){
        .regions = {{.fd = fd, .start = start, .end = UINT64_MAX, .readable_end = end}},
        .count = 1,
        .damage = gct_damage_new()};
    survey->walk = gct_walk_begin(&survey->map);
    return survey;
}

bool gct_survey_next(gct_survey *survey, struct gct_found_chunk *found)
{
    return gct_walk_next(&survey->walk, found);
}

bool gct_survey_met_damage(const gct_survey *survey)
{
    return gct_damage_count(survey->map.damage) > 0;
}

void gct_survey_free(gct_survey *survey)
{
    g_free(survey->map.damage);
    g_free(survey);
}

void gct_payload_init(struct gct_payload *payload)
{
    *payload = (struct gct_payload){ZSTD_createDCtx(), g_byte_array_new(), g_byte_array_new()};
    if (!payload->zstd)
        g_error("out of memory");
}

void gct_payload_clear(struct gct_payload *payload)
{
    ZSTD_freeDCtx(payload->zstd);
    g_byte_array_unref(payload->stored);
    g_byte_array_unref(payload->raw);
}

static bool refuse(const struct gct_chunk_map *map, const struct gct_found_chunk *chunk,
                   enum gct_cause cause)
{
    gct_note_bad_chunk(map, chunk->offset, cause);
    return false;
}

bool gct_payload_verify(struct gct_payload *payload, const struct gct_chunk_map *map,
                        const struct gct_found_chunk *chunk)
{
    const struct gct_chunk *header = &chunk->header;
    if (header->raw_length > GCT_MAX_RAW_BYTES || header->length > header->raw_length ||
        header->length == 0)
        return refuse(map, chunk, GCT_ERR_MALFORMED);
    GByteArray *stored = g_byte_array_set_size(payload->stored, (guint)header->length);
    return read_bytes(map, chunk->fd, stored->data, stored->len, chunk->offset + sizeof *header) &&
           (gct_checksum(stored->data, stored->len) == header->payload_checksum ||
            refuse(map, chunk, GCT_ERR_CHECKSUM));
}

bool gct_payload_load(struct gct_payload *payload, const struct gct_chunk_map *map,
                      const struct gct_found_chunk *chunk)
{
    if (!gct_payload_verify(payload, map, chunk))
        return false;
    const GByteArray *stored = payload->stored;
    guint length = chunk->header.raw_length;
    uint8_t *raw = g_byte_array_set_size(payload->raw, length + RAW_PADDING)->data;
    memset(raw + length, 0, RAW_PADDING);
    if (stored->len == length) {
        memcpy(raw, stored->data, length);
        return true;
    }
    return ZSTD_decompressDCtx(payload->zstd, raw, length, stored->data, stored->len) == length ||
           refuse(map, chunk, GCT_ERR_MALFORMED);
}
