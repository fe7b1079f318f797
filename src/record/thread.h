/* The recorder's state for one thread, beside the lane that callers inline. */
#ifndef GCT_RECORD_THREAD_H
#define GCT_RECORD_THREAD_H

#include "record/recorder.h"

/* The atomics are those that the thread's own signal handlers use too. */
struct gct_thread {
    struct gct_recorder *_Atomic recorder; /* to which `rings` belongs */
    struct gct_thread_rings *_Atomic rings;
    _Atomic bool claiming; /* rings; a handler that interrupts this must not claim too */
    _Atomic bool in_signal;
    _Atomic uint32_t signal_events;
    _Atomic uint16_t worker;
    _Atomic uint32_t id;
    _Atomic int forking_from; /* the parent's process id, from our first fork handler to our last */

    /* Of the main ring, as the slow path last found it; `limit` is NULL if no lane may open. */
    uint64_t **head;
    uint64_t *limit;

    uint64_t unreported_wait_ns;
    uint64_t call_mark_ticks; /* when a call last wrote a mark; see gct_emit_call */

    /* Under order=exact the lane stays shut, and these do its job. */
    _Atomic uint64_t exact_gate;
    uint64_t exact_next_key; /* an event with this key needs no new mark */
    uint64_t exact_time_ns;
};

extern __thread struct gct_thread gct_self __attribute__((tls_model("initial-exec")));

/* Makes the thread's next event write a mark. */
static inline void gct_shut_lane(void)
{
    __atomic_store_n(&gct_lane.bound, 0, __ATOMIC_RELAXED);
    atomic_store_explicit(&gct_self.exact_gate, 0, memory_order_relaxed);
}

/* Also makes the lane forget the ring, which a forked child does not have. */
void gct_park_lane(void);

/* The calling thread's rings, or NULL if it has none yet. */
static inline struct gct_thread_rings *gct_own_rings(const struct gct_recorder *recorder)
{
    return atomic_load(&gct_self.recorder) == recorder ? atomic_load(&gct_self.rings) : NULL;
}

/* Claims rings if a pair is free. Safe in a signal handler. */
struct gct_thread_rings *gct_try_attach(struct gct_recorder *recorder);

/* Claims rings, waiting for the drain if need be; in a forked child, opens its trace first. Adds
 * the time waited to *waited_ns. NULL if the recording has ended or has too many threads. */
struct gct_thread_rings *gct_attach(struct gct_recorder *recorder, uint64_t *waited_ns);

/* Counts dropped events of one family. `rings` may be NULL. Safe in a signal handler. */
void gct_count_drops(struct gct_recorder *recorder, struct gct_thread_rings *rings,
                     enum gct_family family, uint64_t count);

#endif
