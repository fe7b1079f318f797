/* Finds the chunks of a file, stepping over damage, and loads their payloads. */
#ifndef GCT_FORMAT_GCT_CHUNKS_H
#define GCT_FORMAT_GCT_CHUNKS_H

#include "format/gct/layout.h"
#include "format/trace.h"

#include <zstd.h>

/* A stretch of chunks that follow one another. */
struct gct_stretch {
    int fd;
    uint64_t start;
    uint64_t end;
    uint64_t readable_end; /* less than `end` if the file is cut */
    bool events_elsewhere; /* they are in segments, so any found here are leftovers */
    bool follows_damage;   /* events that belong in it or just before it may be missing */
};

/* The file's own chunks, then its segments from the oldest, then the events recovered from rings.
 */
struct gct_chunk_map {
    struct gct_stretch stretches[1 + GCT_MAX_SEGMENTS + 1];
    size_t count;
    bool being_recorded;
    struct gct_damage *damage;
};

struct gct_found_chunk {
    struct gct_chunk header;
    int fd;
    uint64_t offset;
};

struct gct_walk {
    const struct gct_chunk_map *map;
    size_t stretch;
    uint64_t offset;
    bool passed_damage; /* set on the way; for the caller to clear */
};

struct gct_walk gct_walk_begin(const struct gct_chunk_map *map);

/* The next chunk that lies whole in the file. False at the end. */
bool gct_walk_next(struct gct_walk *walk, struct gct_found_chunk *found);

void gct_note_bad_chunk(const struct gct_chunk_map *map, uint64_t offset, enum gct_cause cause);

struct gct_payload {
    ZSTD_DCtx *zstd;
    GByteArray *stored;
    GByteArray *raw;
};

void gct_payload_init(struct gct_payload *payload);
void gct_payload_clear(struct gct_payload *payload);

/* Each notes any damage and returns false. Loading leaves the decompressed bytes in `raw`, with 8
 * zeros after them. */
bool gct_payload_verify(struct gct_payload *payload, const struct gct_chunk_map *map,
                        const struct gct_found_chunk *chunk);
bool gct_payload_load(struct gct_payload *payload, const struct gct_chunk_map *map,
                      const struct gct_found_chunk *chunk);

#endif
