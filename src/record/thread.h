/* The recorder's state for one thread of the host.
 *
 * A thread is attached once it has claimed a pair of rings. Its write cursor is the thread-local
 * variable `gct_lane` of <gctrail/record_inline.h>. While the cursor is open, inline code in the
 * host appends events to the main ring under the last context record. While it is closed, each
 * event takes the slow path in emit.c. The cursor closes by itself when the epoch changes or its
 * room is used up.
 *
 * The functions here never wait. They may run in a signal handler or with the world stopped. */
#ifndef GCT_RECORD_THREAD_H
#define GCT_RECORD_THREAD_H

#include "record/state.h"

/* The atomic members are those that the thread's own signal handlers use too. */
struct gct_thread {
    struct gct_recorder *_Atomic recorder; /* to which `rings` belongs */
    struct gct_thread_rings *_Atomic rings;
    _Atomic bool claiming; /* set while it claims rings, so that a handler does not claim too */
    _Atomic bool in_signal;
    _Atomic uint32_t signal_events;
    _Atomic uint16_t worker;
    _Atomic uint32_t id;
    /* The id of the parent process while this thread is between our first fork handler and our
     * last, and otherwise 0. */
    _Atomic int forking_from;

    /* The main ring's head, and the address up to which the write cursor may start records. The
     * slow path sets both. `limit` is NULL if the cursor may not be opened. */
    uint64_t **head;
    uint64_t *limit;

    uint64_t unreported_wait_ns;
    uint64_t call_context_clock; /* the fast clock when a call last wrote a context record */

    /* Under order=exact the write cursor stays closed, and these members take its place. */
    _Atomic uint64_t exact_gate;
    uint64_t exact_next_sequence; /* an event with this number needs no new context record */
    uint64_t exact_time_ns;
};

extern __thread struct gct_thread gct_self __attribute__((tls_model("initial-exec")));

/* Makes the thread's next event take the slow path, and so write a context record. The stores are
 * relaxed because only this thread and its signal handlers use these variables. */
static inline void gct_close_write_cursor(void)
{
    __atomic_store_n(&gct_lane.bound, 0, __ATOMIC_RELAXED);
    atomic_store_explicit(&gct_self.exact_gate, 0, memory_order_relaxed);
}

/* Closes the write cursor and points it away from the ring, which a forked child does not have. */
void gct_detach_write_cursor(void);

/* Returns the calling thread's rings, or NULL if it has none in this recording yet. */
static inline struct gct_thread_rings *gct_rings_of_this_thread(const struct gct_recorder *recorder)
{
    return atomic_load(&gct_self.recorder) == recorder ? atomic_load(&gct_self.rings) : NULL;
}

/* Returns the calling thread's rings, and claims a free pair if it has none. Returns NULL if no
 * pair is free. */
struct gct_thread_rings *gct_try_attach(struct gct_recorder *recorder);

/* Counts dropped events of one family. `rings` are the calling thread's, or NULL. */
void gct_count_drops(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                     enum gct_family family, uint64_t count);

#endif
