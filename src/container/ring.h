/* The rings: the buffers in which a program's threads leave events for the drain, which is the
 * recorder's thread that compresses them into the blocks of the trace.
 *
 * Each thread has two rings, a main ring and a small one for its signal handlers. Both are part of
 * the trace file and are mapped into the process. An event is therefore safe as soon as it is in a
 * ring: if the process is killed, the reader does the drain's work on what is left. A ring is an
 * array of 64-bit words. One thread writes it, the drain reads it, and neither takes a lock.
 *
 *     0                    head                tail                                capacity
 *     v                    v                   v                                          v
 *     +-------+-----+------+-------------------+-------+-----+-------+-----+------+-------+
 *     |context|event|event |       free        |context|event|context|event| wrap |unused |
 *     +-------+-----+------+-------------------+-------+-----+-------+-----+------+-------+
 *      the newest records   the thread writes   the oldest records: the drain reads from
 *                           at the head         the tail, and goes on at 0 after the wrap
 *
 * Terms:
 *   - A record is a header word, which holds a kind and a length, and the words after it. It is an
 *     event, a context record or a wrap record.
 *   - The head is the end of the records. A thread commits a record by moving the head past it.
 *   - The tail is the start of the records that are not yet in blocks. Only the drain moves it.
 *   - A context record gives the sequence number, time and thread of the events that follow it.
 *   - Sequence numbers order the events of different rings. By default the number is the epoch
 *     (see record/gate.h), which many events share. Under order=exact it counts the events.
 *   - A checkpoint is a copy of the tail in the file, from which a reader goes on after a kill.
 *
 * Invariants, which gct_ring_check tests:
 *   1. The ring's state holds the true address and capacity of its words.
 *   2. The head and the tail are at words of the ring. If they are equal, the ring is empty, so a
 *      thread never fills the last free word.
 *   3. At least one checkpoint is in use. Each one in use has a valid checksum and position.
 *   4. The words from the tail to the head are whole records, and stay unchanged until the tail
 *      has passed them. There is one wrap record among them if the head is below the tail, and
 *      none otherwise. All other words mean nothing.
 *   5. Sequence numbers never fall from one context record to the next.
 *
 * The structs in this file are part of the file format; see docs/format.md. */
#ifndef GCT_CONTAINER_RING_H
#define GCT_CONTAINER_RING_H

#include "container/layout.h"

#include <gctrail/record.h>

/* Gives the order, time and thread of the events up to the next context record. The events of all
 * rings are merged by sequence number, and then by time. */
struct gct_context_record {
    uint64_t header;
    uint64_t sequence;
    uint64_t time_ns;
    uint32_t thread;
    uint32_t worker;
};
#define GCT_CONTEXT_RECORD_WORDS 4U
#define GCT_CONTEXT_RECORD_HEADER GCT_RECORD_HEADER(0, GCT_CONTEXT_RECORD_WORDS)
static_assert(sizeof(struct gct_context_record) == GCT_CONTEXT_RECORD_WORDS * sizeof(uint64_t),
              "part of the format");

/* A wrap record is this single word. It says that the next record is at the start of the ring. */
#define GCT_WRAP_HEADER GCT_RECORD_HEADER(0, 1)

/* An event consists of its header, one word for each field, and then the contents of each text and
 * list, padded to whole words. The field of a text holds its length in bytes, and the field of a
 * list holds its number of items. */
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

/* Says where the ring's tail is from the commit that raises the preamble's `drains` to the value
 * here. The drain writes a checkpoint before that commit, and a kill may come between the two. So a
 * ring has two checkpoints, and the drain always overwrites the one that is not in force. */
struct gct_checkpoint {
    uint64_t drains;
    uint64_t position; /* in words */
    struct gct_context_record context;
    uint32_t reserved[3];
    uint32_t checksum;
};
#define GCT_CHECKPOINT_UNUSED UINT64_MAX

static inline uint32_t gct_checkpoint_checksum(const struct gct_checkpoint *checkpoint)
{
    return gct_checksum(checkpoint, offsetof(struct gct_checkpoint, checksum));
}

/* A ring's state counts dropped events by family. The count for family f is at index f - 1. */
#define GCT_COUNTED_FAMILIES 12U
static_assert(GCT_FAMILY_LIMIT - 1 == GCT_COUNTED_FAMILIES, "a ring's state counts every family");

/* The header of a ring, which lies before its words in the file. */
struct gct_ring_state {
    union {
        uint64_t *pointer;
        uint64_t address;
    } head;           /* an address in the recording process, where the words begin at `base` */
    uint64_t dropped; /* how many events were dropped; it only grows */
    uint64_t base;
    uint64_t capacity; /* in words */
    union {
        /* A main ring uses this member. Only the sums over all rings have a meaning, since a thread
         * without rings counts its drops in another thread's. */
        uint64_t dropped_by_family[GCT_COUNTED_FAMILIES];
        /* The first signal ring of the file uses this member. It holds how many drops the `lost`
         * events have reported so far, modulo 2^32. The drain sets row `drains % 2` before the
         * commit that puts that row in force. */
        uint32_t announced_by_family[2][GCT_COUNTED_FAMILIES];
    };
    struct gct_checkpoint checkpoints[2];
};
static_assert(sizeof(struct gct_ring_state) == 256, "the size is part of the format");

/* Any thread may call this, in a signal handler too. */
static inline void gct_ring_count_drops(struct gct_ring_state *main_ring, enum gct_family family,
                                        uint64_t count)
{
    /* The family is counted first, and both additions are sequentially consistent to keep that
     * order. A reader that finds the ring after a kill then sees no drop without its family. */
    __atomic_fetch_add(&main_ring->dropped_by_family[family - 1], count, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&main_ring->dropped, count, __ATOMIC_SEQ_CST);
}

/* A rings chunk ends with the states of these two rings, then their words, in the same order. */
enum gct_ring_role { GCT_RING_MAIN, GCT_RING_SIGNAL, GCT_RINGS_PER_THREAD };

#define GCT_MAX_THREADS 16384U

/* The result of gct_ring_check. Each fault stands for the invariant with the same number above. */
enum gct_ring_fault {
    GCT_RING_SOUND,
    GCT_RING_BAD_GEOMETRY,
    GCT_RING_BAD_POSITION,
    GCT_RING_BAD_CHECKPOINT,
    GCT_RING_BAD_RECORD,
    GCT_RING_BAD_SEQUENCE
};

/* Checks the invariants of a ring in the recording process. The caller passes its own copies of
 * `words` and `capacity`, because a wild store may have hit `state`. Whatever the ring holds, the
 * check reads nothing outside it and never aborts.
 *
 * The ring's owner may go on writing during the check, but the drain must not move the tail or set
 * a checkpoint. It may run in a signal handler or with the world stopped. */
enum gct_ring_fault gct_ring_check(const struct gct_ring_state *state, const uint64_t *words,
                                   size_t capacity, size_t tail);

#endif
