/* The work of the drain's thread: it opens the trace, serves the program's threads, and closes the
 * trace. drain.h starts and stops that thread. A failure is a reason from format/gct/failure.h. */
#ifndef GCT_RECORD_DRAIN_WORK_H
#define GCT_RECORD_DRAIN_WORK_H

#include "record/cpu_timers.h"
#include "record/recorder.h"

/* The drain keeps its large buffers elsewhere, and runs none of the program's code. */
#define GCT_DRAIN_STACK_BYTES (256U << 10)

/* The drain's own memory, followed by its encoder's. */
struct gct_drain {
    struct gct_recorder *recorder;
    struct gct_merge merge;
    uint64_t next_idle_pass_ns;
    uint64_t next_upkeep_ns;
    uint64_t next_address_check_ns;
    struct gct_cpu_timers timers;
    struct gct_ring_view *heap[GCT_MAX_THREADS * GCT_RINGS_PER_THREAD];
    alignas(64) char buffer[GCT_COPY_BUFFER_BYTES];
};

static inline size_t gct_drain_size(void)
{
    return sizeof(struct gct_drain) + gct_encoder_size();
}

/* The address space that a recording takes, apart from the rings of further threads. */
static inline uint64_t gct_drain_address_space(void)
{
    return gct_drain_size() + sizeof(struct gct_ring_pool) + GCT_DRAIN_STACK_BYTES +
           2 * GCT_RINGS_BYTES;
}

/* Returns 0 or a failure. The trace gets its name only once it can take events, so a failure leaves
 * the old one alone. */
int gct_drain_open_trace(struct gct_drain *drain);

/* What gct_drain_serve returns when the thread is to end and the recording is not. */
#define GCT_DRAIN_SUSPENDED (-1)

/* Returns 0 once the last pass is done, GCT_DRAIN_SUSPENDED, or the failure that ends the
 * recording. */
int gct_drain_serve(struct gct_drain *drain);

/* Marks the trace as closed, or as failed with a message if `error` is not 0. */
void gct_drain_close_trace(struct gct_drain *drain, int error);

/* Says "OUTCOME: cannot VERB PATH: CAUSE", or leaves the file out if it is not to blame. */
void gct_drain_say_failure(const char *outcome, const char *verb, const char *path, int error);

#endif
