/* The work of the drain's thread: it opens the trace, serves the host's threads, and closes the
 * trace. drain.h starts and stops that thread. A failure is a reason from container/failure.h. */
#ifndef GCT_RECORD_DRAIN_WORK_H
#define GCT_RECORD_DRAIN_WORK_H

#include "record/sampler/timers.h"
#include "record/state.h"

/* A small stack is enough, since the drain keeps its large buffers elsewhere and runs none of the
 * host's code. */
#define GCT_DRAIN_STACK_BYTES (256U << 10)

/* The drain's private state. The memory of its encoder follows directly after it. */
struct gct_drain {
    struct gct_recorder *recorder;
    struct gct_merge merge;
    uint64_t next_idle_transfer_ns;
    uint64_t doze_from_ns;
    bool is_dozing; /* the drain has set `drain_dozing`, and has not seen it cleared */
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

/* Creates the trace, and returns 0 or a failure. The file gets its final name only once it can take
 * events, so a failure leaves an earlier trace of that name alone. */
int gct_drain_open_trace(struct gct_drain *drain);

/* What gct_drain_serve returns when the thread is to end and the recording is not. */
#define GCT_DRAIN_SUSPENDED (-1)

/* Runs the drain's loop. Returns 0 once the last transfer is done, or GCT_DRAIN_SUSPENDED, or the
 * failure that ends the recording. */
int gct_drain_serve(struct gct_drain *drain);

/* Marks the trace as closed, or as failed with a message if `error` is not 0. */
void gct_drain_close_trace(struct gct_drain *drain, int error);

/* Tells the user "OUTCOME: cannot VERB PATH: CAUSE", or "OUTCOME: CAUSE" if the failure has nothing
 * to do with the file. */
void gct_drain_say_failure(const char *outcome, const char *verb, const char *path, int error);

#endif
