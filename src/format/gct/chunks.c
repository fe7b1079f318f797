#include "format/gct/chunks.h"

#include "format/gct/file_io.h"

#include <errno.h>
#include <string.h>

#define SEARCH_WINDOW_BYTES 16384U
#define RAW_PADDING 8U

struct gct_walk gct_walk_begin(const struct gct_chunk_map *map)
{
    return (struct gct_walk){.map = map, .offset = map->stretches[0].start};
}

void gct_note_bad_chunk(const struct gct_chunk_map *map, uint64_t offset, enum gct_cause cause)
{
    /* Only segments are ever rewritten, and they are the stretches after the first. */
    bool reused = map->being_recorded && map->count > 1;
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

static bool belongs_at(const struct gct_chunk *header, const struct gct_stretch *stretch,
                       uint64_t offset)
{
    return gct_chunk_is_intact(header) &&
           header->length <= stretch->end - offset - sizeof *header &&
           !(stretch->events_elsewhere && is_kept_in_segments(header->type));
}

/* The offset of the next intact header from `offset` on, or the stretch's end. */
static uint64_t search_header(const struct gct_chunk_map *map, const struct gct_stretch *stretch,
                              uint64_t offset)
{
    uint8_t window[SEARCH_WINDOW_BYTES];
    struct gct_chunk header;
    const uint32_t sync = GCT_CHUNK_SYNC;
    while (stretch->readable_end - offset >= sizeof header) {
        size_t length = (size_t)MIN(sizeof window, stretch->readable_end - offset);
        if (!read_bytes(map, stretch->fd, window, length, offset))
            break;
        size_t starts = length - sizeof header + 1;
        for (size_t at = 0; at < starts; at++) {
            const uint8_t *hit =
                memmem(window + at, starts - at + sizeof sync - 1, &sync, sizeof sync);
            if (!hit)
                break;
            at = (size_t)(hit - window);
            memcpy(&header, hit, sizeof header);
            if (belongs_at(&header, stretch, offset + at))
                return offset + at;
        }
        offset += starts;
    }
    return stretch->end;
}

static bool next_in_stretch(struct gct_walk *walk, struct gct_found_chunk *found)
{
    const struct gct_stretch *stretch = &walk->map->stretches[walk->stretch];
    struct gct_chunk *header = &found->header;
    bool cut = stretch->readable_end < stretch->end;
    walk->passed_damage |= stretch->follows_damage && walk->offset == stretch->start;
    while (walk->offset < stretch->readable_end) {
        found->fd = stretch->fd;
        found->offset = walk->offset;
        if (stretch->readable_end - walk->offset < sizeof *header) {
            if (!cut)
                gct_note_bad_chunk(walk->map, walk->offset, GCT_ERR_NO_BLOCK);
            break;
        }
        if (!read_bytes(walk->map, stretch->fd, header, sizeof *header, walk->offset))
            break;
        if (belongs_at(header, stretch, walk->offset)) {
            walk->offset += sizeof *header + header->length;
            if (walk->offset <= stretch->readable_end)
                return true;
        } else {
            gct_note_bad_chunk(walk->map, walk->offset, GCT_ERR_NO_BLOCK);
            walk->passed_damage = true;
            walk->offset = search_header(walk->map, stretch, walk->offset + 1);
        }
    }
    walk->passed_damage |= cut || walk->offset != stretch->end;
    return false;
}

bool gct_walk_next(struct gct_walk *walk, struct gct_found_chunk *found)
{
    while (walk->stretch < walk->map->count) {
        if (next_in_stretch(walk, found))
            return true;
        if (++walk->stretch < walk->map->count)
            walk->offset = walk->map->stretches[walk->stretch].start;
    }
    return false;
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
