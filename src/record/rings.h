/* The rings of all threads. The drain adds them, and takes them back from threads that have ended;
 * a thread claims a free pair with one compare-and-swap. A pair that nobody needs is released: its
 * disk space goes back to the file system until a thread needs it again. Rings are never unmapped,
 * so a thread that was frozen in mid-event can always finish it.
 *
 * A thread's end is noticed by asking the kernel, not through a key destructor: so it can record
 * from its own destructors, and claim rings in a signal handler. */
#ifndef GCT_RECORD_RINGS_H
#define GCT_RECORD_RINGS_H

#include "format/gct/merge.h"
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
    _Atomic size_t tail; /* the words before it are in blocks, and free to be overwritten */

    /* The drain's own. */
    struct gct_ring_view view;
    unsigned next_cursor;
    bool held_back; /* the last pass left committed records in it */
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

/* NULL if none is free. Safe in a signal handler. */
struct gct_thread_rings *gct_rings_claim(struct gct_ring_pool *pool, uint32_t thread);

/* For the drain: sees to it that `wanted` pairs are free, as far as GCT_MAX_THREADS allows.
 * Returns 0 or an errno value. */
int gct_rings_supply(struct gct_ring_pool *pool, struct gct_trace_file *file, size_t wanted);

/* For the drain: releases the pairs that are empty and whose threads have ended, and all free ones
 * but one. With very many threads it takes several calls to get round them all. */
void gct_rings_release_unused(struct gct_ring_pool *pool, struct gct_trace_file *file);

/* For the drain, when the recording has ended: unmaps the part of the pool that was never used. */
void gct_rings_shrink_pool(struct gct_ring_pool *pool);

/* Safe in a signal handler. */
bool gct_rings_contain(const struct gct_ring_pool *pool, const void *address);

/* Puts empty rings in plain memory in place of those in the file, so that threads can finish their
 * events when the file has failed. Nothing may be committed afterwards. Returns false if there is
 * no memory for that. Safe in a signal handler. */
bool gct_rings_detach(struct gct_ring_pool *pool);

/* For the drain: notes the view's place as the cursor that commit number `drains` puts in force. */
void gct_ring_set_cursor(struct gct_ring *ring, uint64_t drains);

#endif
