/* A thread's rings, as they lie in the file and in the recording process.
 *
 * One thread writes a ring and the drain reads it. The records from the cursor up to the head are
 * whole and stay unchanged; everything else means nothing. Head equal to cursor is an empty ring,
 * so the writer never fills the last word. */
#ifndef GCT_FORMAT_GCT_RING_H
#define GCT_FORMAT_GCT_RING_H

#include "format/gct/layout.h"

#include <gctrail/record.h>

/* A record that gives the place, time and thread of the events after it. Events are merged by
 * key, then by time. */
struct gct_mark {
    uint64_t header;
    uint64_t key;
    uint64_t time_ns;
    uint32_t thread;
    uint32_t worker;
};
#define GCT_MARK_WORDS 4U
#define GCT_MARK_HEADER GCT_RECORD_HEADER(0, GCT_MARK_WORDS)
static_assert(sizeof(struct gct_mark) == GCT_MARK_WORDS * sizeof(uint64_t), "part of the format");

/* The next record is at the start of the ring. */
#define GCT_WRAP_HEADER GCT_RECORD_HEADER(0, 1)

/* An event is its header, a word for each field, then each text and list padded to whole words.
 * The word of a text holds its bytes, and that of a list its items. */
#define GCT_MAX_FIXED_WORDS (1U + GCT_MAX_FIELDS)
#define GCT_MAX_RECORD_WORDS (GCT_MAX_FIXED_WORDS + GCT_MAX_EVENT_DATA / 8U + GCT_MAX_FIELDS)

static inline unsigned gct_record_kind(uint64_t header)
{
    return (uint8_t)header;
}

static inline size_t gct_record_words(uint64_t header)
{
    return (uint16_t)(header >> 16);
}

/* How far a ring had been drained when the preamble's `drains` reached this one's. The drain sets
 * a cursor before that commit, so a ring has two, and the one in force is never being written. */
struct gct_cursor {
    uint64_t drains;
    uint64_t position; /* in words */
    struct gct_mark mark;
    uint32_t reserved[3];
    uint32_t checksum;
};
#define GCT_CURSOR_UNUSED UINT64_MAX

static inline uint32_t gct_cursor_checksum(const struct gct_cursor *cursor)
{
    return gct_checksum(cursor, offsetof(struct gct_cursor, checksum));
}

/* Family number f is counted at index f - 1. */
#define GCT_COUNTED_FAMILIES 12U
static_assert(GCT_FAMILY_LIMIT - 1 == GCT_COUNTED_FAMILIES, "a ring's state counts every family");

struct gct_ring_state {
    union {
        uint64_t *pointer;
        uint64_t address;
    } head;           /* in the recording process, where the ring's words begin at `base` */
    uint64_t dropped; /* only grows */
    uint64_t base;
    uint64_t capacity; /* in words */
    union {
        /* In a main ring. A drop is counted here first, and then in `dropped`. Only the sums over
         * all rings matter. */
        uint64_t dropped_by_family[GCT_COUNTED_FAMILIES];
        /* In the file's first signal ring: how many drops `lost` events have announced, modulo
         * 2^32. The drain sets row `drains % 2` before the commit that puts it in force. */
        uint32_t announced_by_family[2][GCT_COUNTED_FAMILIES];
    };
    struct gct_cursor cursors[2];
};
static_assert(sizeof(struct gct_ring_state) == 256, "the size is part of the format");

static inline void gct_ring_count_drops(struct gct_ring_state *main_ring, enum gct_family family,
                                        uint64_t count)
{
    /* In this order, so that a kill between the two leaves no drop without its family. */
    __atomic_fetch_add(&main_ring->dropped_by_family[family - 1], count, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&main_ring->dropped, count, __ATOMIC_SEQ_CST);
}

/* A rings chunk ends with the states of these two rings, then their words, in the same order. */
enum gct_ring_role { GCT_RING_MAIN, GCT_RING_SIGNAL, GCT_RINGS_PER_THREAD };

#define GCT_MAX_THREADS 16384U

#endif
