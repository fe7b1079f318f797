/* Finds the chunks of a .gct file, stepping over damage, and loads their payloads.
 *
 * A region is a part of a file in which chunks follow one another. The chunk map lists the regions
 * of a trace, and a walk visits the chunks of all regions in order. */
#ifndef GCT_READ_GCT_CHUNKS_H
#define GCT_READ_GCT_CHUNKS_H

#include "container/layout.h"
#include "read/trace.h"

#include <zstd.h>

struct gct_chunk_region {
    int fd;
    uint64_t start;
    uint64_t end;
    uint64_t readable_end; /* less than `end` if the file is cut */
    bool events_elsewhere; /* the events are in segments, so any found here are stale */
    bool follows_damage;   /* events in this region, or just before it, may be missing */
};

/* The first region holds the file's own chunks. The segments follow, oldest first, and last come
 * the events that were recovered from the rings. */
struct gct_chunk_map {
    struct gct_chunk_region regions[1 + GCT_MAX_SEGMENTS + 1];
    size_t count;
    bool being_recorded;
    bool segments_may_be_reused; /* the recorder may have written to them since the preamble */
    struct gct_damage *damage;
};

struct gct_found_chunk {
    struct gct_chunk header;
    int fd;
    uint64_t offset;
};

/* Returns where in the file the states of a chunk of rings lie, if its header is sound. */
static inline uint64_t gct_ring_states_offset(const struct gct_found_chunk *chunk)
{
    return chunk->offset + sizeof chunk->header + chunk->header.length - chunk->header.raw_length;
}

struct gct_walk {
    const struct gct_chunk_map *map;
    size_t region;
    uint64_t offset;
    bool passed_damage; /* the walk sets this, and the caller clears it */
};

struct gct_walk gct_walk_begin(const struct gct_chunk_map *map);

/* Finds the next chunk that lies wholly within the file. Returns false at the end. */
bool gct_walk_next(struct gct_walk *walk, struct gct_found_chunk *found);

/* A survey is a walk over the whole chunks between two offsets of a file, apart from any trace. It
 * reports no damage. */
typedef struct gct_survey gct_survey;
gct_survey *gct_survey_new(int fd, uint64_t start, uint64_t end);
bool gct_survey_next(gct_survey *survey, struct gct_found_chunk *found);
bool gct_survey_met_damage(const gct_survey *survey);
void gct_survey_free(gct_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_survey, gct_survey_free)

void gct_note_bad_chunk(const struct gct_chunk_map *map, uint64_t offset, enum gct_cause cause);

struct gct_payload {
    ZSTD_DCtx *zstd;
    GByteArray *stored;
    GByteArray *raw;
};

void gct_payload_init(struct gct_payload *payload);
void gct_payload_clear(struct gct_payload *payload);

/* If the chunk is damaged, these two note that and return false. gct_payload_load leaves the
 * decompressed bytes in `raw`, followed by 8 zeros. */
bool gct_payload_verify(struct gct_payload *payload, const struct gct_chunk_map *map,
                        const struct gct_found_chunk *chunk);
bool gct_payload_load(struct gct_payload *payload, const struct gct_chunk_map *map,
                      const struct gct_found_chunk *chunk);

#endif
