/* The fixed parts of a .gct file. docs/format.md is the specification.
 *
 *     preamble | preamble | description | description | chunk | chunk | ...
 *
 * The recorder appends chunks and then commits them by rewriting the preambles in one write. So a
 * killed process leaves the last commit intact, and the rings hold whatever came after it. */
#ifndef GCT_FORMAT_GCT_LAYOUT_H
#define GCT_FORMAT_GCT_LAYOUT_H

#include <gctrail/event.h>

#include <assert.h>

/* These structs, and ring records, are the file's bytes as they stand in memory. */
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gctrail needs a little-endian machine"
#endif

#define GCT_FORMAT_VERSION 1U
#define GCT_FILE_MAGIC 0x0a1a0a0d54434789ULL /* 89 'G' 'C' 'T' CR LF 1A LF */
#define GCT_CHUNK_SYNC 0x6b6e6863U           /* "chnk" */

#define GCT_MAX_SEGMENTS 16U
#define GCT_WIRE_KINDS 256U
#define GCT_START_KEY "start_ns" /* the property of a converted trace that says when it begins */
#define GCT_MAX_PROPERTIES 1024U
#define GCT_MAX_RAW_BYTES (16U << 20) /* of a block or description, decompressed */

enum gct_file_state { GCT_FILE_OPEN = 1, GCT_FILE_CLOSED, GCT_FILE_FAILED, GCT_FILE_DISCARDING };

/* How the process ended, where the state alone would mislead. */
enum gct_process_end { GCT_PROCESS_END_UNSTATED, GCT_PROCESS_EXITED, GCT_PROCESS_CRASHED };

struct gct_extent {
    uint64_t offset;
    uint64_t length;
};

struct gct_preamble {
    uint64_t magic;
    uint32_t version;
    uint32_t state;
    uint64_t run;
    uint64_t trace_id;
    uint64_t length;      /* of the committed file */
    uint64_t drains;      /* commits that moved events out of the rings */
    uint64_t entries;     /* events given an entry number so far */
    uint64_t first_entry; /* the oldest that a size limit has not removed */
    uint64_t lost;        /* dropped events that `lost` events have announced */
    uint64_t highest_key; /* of the events written; a lower one is late */
    uint64_t time_ns;     /* of the last drain */
    uint16_t failure_errno;
    uint16_t process_end;
    uint32_t segment_count;
    struct gct_extent segments[GCT_MAX_SEGMENTS]; /* the blocks in each, oldest first */
    uint32_t lost_families; /* a bit for the family of each `lost` event; bit 0 for none stated */
    uint32_t checksum;
};
static_assert(sizeof(struct gct_preamble) == 360, "the size is part of the format");

/* A recorder puts its process id into the upper bits of the trace's id, over a time. */
#define GCT_TRACE_ID_PID_SHIFT 42

static inline uint64_t gct_make_trace_id(uint64_t time_ns, long pid)
{
    return (uint64_t)pid << GCT_TRACE_ID_PID_SHIFT | time_ns % (1ULL << GCT_TRACE_ID_PID_SHIFT);
}

static inline bool gct_trace_id_is_of(uint64_t trace_id, long pid)
{
    return trace_id >> GCT_TRACE_ID_PID_SHIFT == (uint64_t)pid;
}

/* The preamble and the description stand twice, since no block can be read without them. */
#define GCT_HEADER_COPIES 2U
#define GCT_FIRST_CHUNK_OFFSET (GCT_HEADER_COPIES * sizeof(struct gct_preamble))

/* Events go to streams, so that a reader can take one without the others. The contents of snapshots
 * are bulk events, but under a size limit they have a stream of their own, with its own space. */
enum gct_stream {
    GCT_STREAM_NAMES,
    GCT_STREAM_PHASES,
    GCT_STREAM_BULK,
    GCT_STREAM_SNAPSHOTS,
    GCT_STREAM_COUNT
};

/* A block of one of the first three streams has that stream's number as its type. */
enum gct_chunk_type {
    GCT_CHUNK_DESCRIPTION = 16,
    GCT_CHUNK_RINGS,
    GCT_CHUNK_SEGMENT,
    GCT_CHUNK_SNAPSHOTS,
    GCT_CHUNK_REMOVAL /* stands for events of snapshots that a size limit has removed */
};

static inline uint16_t gct_block_type(enum gct_stream stream)
{
    return stream == GCT_STREAM_SNAPSHOTS ? (uint16_t)GCT_CHUNK_SNAPSHOTS : (uint16_t)stream;
}

/* GCT_STREAM_COUNT if chunks of this type are not blocks. */
static inline enum gct_stream gct_stream_of_type(unsigned type)
{
    if (type == GCT_CHUNK_SNAPSHOTS)
        return GCT_STREAM_SNAPSHOTS;
    return type <= GCT_STREAM_BULK ? (enum gct_stream)type : GCT_STREAM_COUNT;
}

/* A block of names taken over from a parent process: its entries are simply consecutive. */
#define GCT_CHUNK_INHERITED 1U

struct gct_chunk {
    uint32_t sync;
    uint16_t type;
    uint16_t flags;
    uint64_t length; /* of the payload that follows */
    uint32_t raw_length;
    uint32_t event_count;
    uint64_t first_entry;
    uint64_t last_entry;
    uint64_t earliest_ns;
    uint64_t latest_ns;
    uint8_t kinds[GCT_WIRE_KINDS / 8];
    uint32_t payload_checksum;
    uint32_t checksum;
};
static_assert(sizeof(struct gct_chunk) == 96, "the size is part of the format");

static inline bool gct_chunk_has_kind(const struct gct_chunk *chunk, unsigned kind)
{
    return (chunk->kinds[kind / 8] >> (kind % 8)) & 1;
}

static inline enum gct_stream gct_stream_of(enum gct_timing timing)
{
    if (timing == GCT_TIMING_NAME)
        return GCT_STREAM_NAMES;
    return timing == GCT_TIMING_PHASE ? GCT_STREAM_PHASES : GCT_STREAM_BULK;
}

/* In a block, a row of this kind gives the context of the events that follow it. */
#define GCT_CONTEXT_KIND 0U
enum gct_context_field {
    GCT_CONTEXT_ENTRY, /* of the next event, less the block's first */
    GCT_CONTEXT_TIME,
    GCT_CONTEXT_THREAD,
    GCT_CONTEXT_WORKER,
    GCT_CONTEXT_FLAGS,
    GCT_CONTEXT_FIELDS
};
#define GCT_CONTEXT_LATE 1U

/* The rows of one kind are stored in tiles, column by column. */
#define GCT_TILE_ROWS 512U
#define GCT_MAX_TILES 65536U
#define GCT_COLUMN_HAS_ZEROS 0x80U
#define GCT_COLUMN_OVERFLOW 255U

uint32_t gct_checksum(const void *bytes, size_t length);

/* Sealing sets the identifying fields and the checksum; the test checks them. */
void gct_preamble_seal(struct gct_preamble *preamble);
bool gct_preamble_is_intact(const struct gct_preamble *preamble);
void gct_chunk_seal(struct gct_chunk *chunk);
bool gct_chunk_is_intact(const struct gct_chunk *chunk);

#endif
