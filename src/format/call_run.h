/* Enters and leaves of one thread, with consecutive entries, packed to a sixth of their size as
 * events. Only a reader that has been told to hurry hands these out. */
#ifndef GCT_FORMAT_CALL_RUN_H
#define GCT_FORMAT_CALL_RUN_H

#include <gctrail/read.h>

/* The kind of an event that stands for a run. It has the entry and time of the first call. */
#define GCT_CALL_RUN GCT_KIND_LIMIT

#define GCT_CALL_KIND_BITS 2U
#define GCT_CALL_TIME_LIMIT (1ULL << (64 - GCT_CALL_KIND_BITS))

struct gct_packed_call {
    uint64_t stamp; /* its time, and below that its kind less GCT_EV_method_enter */
    uint64_t method;
};

struct gct_call_run {
    const struct gct_packed_call *calls; /* they last as long as the batch */
    size_t count;
};

static inline uint64_t gct_call_time(struct gct_packed_call call)
{
    return call.stamp >> GCT_CALL_KIND_BITS;
}

static inline unsigned gct_call_kind(struct gct_packed_call call)
{
    return GCT_EV_method_enter + (unsigned)(call.stamp % (1U << GCT_CALL_KIND_BITS));
}

static inline void gct_set_call_run(struct gct_event *event, struct gct_call_run run)
{
    event->kind = GCT_CALL_RUN;
    event->time_ns = gct_call_time(run.calls[0]);
    event->as.values[0].u = (uintptr_t)run.calls;
    event->as.values[1].u = run.count;
}

static inline struct gct_call_run gct_call_run_of(const struct gct_event *event)
{
    return (struct gct_call_run){(const struct gct_packed_call *)(uintptr_t)event->as.values[0].u,
                                 (size_t)event->as.values[1].u};
}

#endif
