/* The fixed parts of a .gct file. docs/format.md is the specification.
 *
 *     preamble | preamble | description | description | chunk | chunk | ...
 *
 * Terms:
 *   - The preamble says how long the file is and what state the recording is in.
 *   - A chunk is a header and a payload. The description is a chunk of text that lists the trace's
 *     properties and its kinds of event.
 *   - A block is a chunk of compressed events. An event's entry is its number in the trace.
 *   - A segment is a chunk that holds blocks and is reused, which is how a size limit is kept.
 *
 * The recorder appends chunks, and then commits them by rewriting both preambles in one write. A
 * killed process therefore leaves its last commit intact, and the rings (see ring.h) hold whatever
 * came after it. */
#ifndef GCT_CONTAINER_LAYOUT_H
#define GCT_CONTAINER_LAYOUT_H

#include <gctrail/event.h>

#include <assert.h>

/* These structs and the records in rings go to the file exactly as they are in memory. */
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

/* How the process ended. This is stated only where the file's state would suggest otherwise. */
enum gct_process_end {
    GCT_PROCESS_END_UNSTATED,
    GCT_PROCESS_EXITED,
    GCT_PROCESS_CRASHED,
    GCT_PROCESS_RAN_ON /* the file was made from the trace of a process that was still running */
};

struct gct_file_range {
    uint64_t offset;
    uint64_t length;
};

struct gct_preamble {
    uint64_t magic;
    uint32_t version;
    uint32_t state;
    uint64_t run;
    uint64_t trace_id;
    uint64_t length;           /* of the committed file */
    uint64_t drains;           /* how many commits have moved events out of the rings */
    uint64_t entries;          /* how many events have been given an entry number */
    uint64_t first_entry;      /* the oldest entry that a size limit has not removed */
    uint64_t lost;             /* how many drops the `lost` events have reported */
    uint64_t highest_sequence; /* in any block; a later event with a lower one is late */
    uint64_t time_ns;          /* when events were last moved out of the rings */
    uint16_t failure_errno;
    uint16_t process_end;
    uint32_t segment_count;
    struct gct_file_range segments[GCT_MAX_SEGMENTS]; /* the used part of each, oldest first */
    /* Has a bit for the family of each `lost` event. Bit 0 is for one that states no family. */
    uint32_t lost_families;
    uint32_t checksum;
};
static_assert(sizeof(struct gct_preamble) == 360, "the size is part of the format");

/* A trace's id has the recording process's id in its upper bits, and a time in its lower bits. */
#define GCT_TRACE_ID_PID_SHIFT 42

static inline uint64_t gct_make_trace_id(uint64_t time_ns, long pid)
{
    return (uint64_t)pid << GCT_TRACE_ID_PID_SHIFT | time_ns % (1ULL << GCT_TRACE_ID_PID_SHIFT);
}

static inline bool gct_trace_id_is_of(uint64_t trace_id, long pid)
{
    return trace_id >> GCT_TRACE_ID_PID_SHIFT == (uint64_t)pid;
}

/* The file has two copies of the preamble and of the description, since no block can be read
 * without them. */
#define GCT_HEADER_COPIES 2U
#define GCT_FIRST_CHUNK_OFFSET (GCT_HEADER_COPIES * sizeof(struct gct_preamble))

/* Events are divided into streams, and each block holds events of one stream, so that a reader can
 * skip the streams that it does not need. The contents of snapshots normally go to the bulk stream.
 * Under a size limit they have a stream of their own, with its own share of the space. */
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

/* Returns GCT_STREAM_COUNT if chunks of this type are not blocks. */
static inline enum gct_stream gct_stream_of_type(unsigned type)
{
    if (type == GCT_CHUNK_SNAPSHOTS)
        return GCT_STREAM_SNAPSHOTS;
    return type <= GCT_STREAM_BULK ? (enum gct_stream)type : GCT_STREAM_COUNT;
}

/* This flag marks a block of names that was copied from the trace of a parent process. Its events
 * have consecutive entries, whatever its context rows say. */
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
    GCT_CONTEXT_ENTRY, /* the next event's entry, minus the block's first entry */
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

/* The seal functions set the magic numbers and the checksum, and the is_intact functions test
 * them. */
void gct_preamble_seal(struct gct_preamble *preamble);
bool gct_preamble_is_intact(const struct gct_preamble *preamble);
void gct_chunk_seal(struct gct_chunk *chunk);
bool gct_chunk_is_intact(const struct gct_chunk *chunk);

/* Whether the fields of an intact preamble agree with each other. */
bool gct_preamble_is_plausible(const struct gct_preamble *preamble);

/* Returns a sealed chunk that notes, at `entry`, the removal of as many of `events` as fit. */
struct gct_chunk gct_removal_chunk(uint64_t events, uint64_t entry);

#endif
