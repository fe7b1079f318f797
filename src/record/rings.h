/* The pool of rings, which holds a pair of rings for each thread. container/ring.h describes the
 * rings themselves.
 *
 * A pair is free, owned or released. A thread claims a free pair with one compare-and-swap. The
 * drain adds pairs, and frees those whose threads have ended. It releases free pairs that are not
 * needed, which returns their disk space to the file system until they are needed again. Rings are
 * never unmapped, so a thread that was suspended in the middle of an event can always finish it.
 *
 * The drain learns that a thread has ended by asking the kernel, and not from a destructor of
 * thread-specific data. A thread can therefore emit events from its own destructors, and can claim
 * rings in a signal handler. */
#ifndef GCT_RECORD_RINGS_H
#define GCT_RECORD_RINGS_H

#include "container/merge.h"
#include "record/trace_file.h"

#include <stdatomic.h>

/* With their states, a thread's rings take 960 KiB. */
#define GCT_MAIN_RING_WORDS ((896U << 10) / 8U)
#define GCT_SIGNAL_RING_WORDS (((64U << 10) - GCT_RINGS_PER_THREAD * 256U) / 8U)

#define GCT_RINGS_BYTES                                     \
    (GCT_RINGS_PER_THREAD * sizeof(struct gct_ring_state) + \
     (GCT_MAIN_RING_WORDS + GCT_SIGNAL_RING_WORDS) * sizeof(uint64_t))

struct gct_ring {
    struct gct_ring_state *state;
    uint64_t *words;
    size_t capacity;
    _Atomic size_t tail; /* the records before it are in blocks, and may be overwritten */

    /* Only the drain uses these members. */
    struct gct_ring_view view;
    unsigned next_checkpoint;
    bool held_back; /* the last transfer left committed records in this ring */
};

/* The owner of a released pair. It is above every thread id that Linux gives out. */
#define GCT_RINGS_RELEASED (1U << 22)

struct gct_thread_rings {
    _Atomic uint32_t owner; /* a kernel thread id, 0 if free, or GCT_RINGS_RELEASED */
    struct gct_mapped_area area;
    struct gct_ring rings[GCT_RINGS_PER_THREAD];
};

struct gct_ring_pool {
    _Atomic size_t count;
    _Atomic size_t mapped_count; /* one more than `count` while a pair is being set up */
    _Atomic bool detached;       /* see gct_rings_detach */
    size_t next_to_release;
    struct gct_thread_rings threads[GCT_MAX_THREADS];
};

/* Claims a free pair for `thread`, or returns NULL if there is none. It may run in a signal
 * handler. */
struct gct_thread_rings *gct_rings_claim(struct gct_ring_pool *pool, uint32_t thread);

/* Makes sure that `wanted` pairs are free, as far as GCT_MAX_THREADS allows. Returns 0 or an errno
 * value. Only the drain may call this. */
int gct_rings_supply(struct gct_ring_pool *pool, struct gct_trace_file *file, size_t wanted);

/* Frees the pairs of threads that have ended, and releases all empty free pairs but one. With very
 * many threads, one call looks at only some of them. Only the drain may call this. */
void gct_rings_release_unused(struct gct_ring_pool *pool, struct gct_trace_file *file);

/* Unmaps the part of the pool that was never used. Call it when the recording has ended. */
void gct_rings_shrink_pool(struct gct_ring_pool *pool);

/* Returns whether `address` lies in any ring or ring state. It may run in a signal handler. */
bool gct_rings_contain(const struct gct_ring_pool *pool, const void *address);

/* Replaces the rings that are mapped from the file by empty ones in anonymous memory, so that
 * threads can finish their events after the file has failed. The drain must commit nothing
 * afterwards. Returns false if there is not enough memory. It may run in a signal handler. */
bool gct_rings_detach(struct gct_ring_pool *pool);

/* Stores the position of the ring's view as the checkpoint that commit number `drains` puts in
 * force. Only the drain may call this. */
void gct_ring_set_checkpoint(struct gct_ring *ring, uint64_t drains);

#endif
