/* Method calls in a packed form, which takes a sixth of the space of their events. A trace of calls
 * has little else, so a reader that hands them over in this form is several times faster. */
#ifndef GCT_EVENT_CALL_RUN_H
#define GCT_EVENT_CALL_RUN_H

#include <gctrail/read.h>

#define GCT_CALL_KIND_BITS 2U
#define GCT_CALL_TIME_LIMIT (1ULL << (64 - GCT_CALL_KIND_BITS))

/* One `method_enter`, `method_leave` or `method_unwind` event. */
struct gct_packed_call {
    uint64_t stamp; /* the time, and in the low bits the kind minus GCT_EV_method_enter */
    uint64_t method;
};

/* Calls of one thread that have consecutive entries. */
struct gct_call_run {
    uint64_t first_entry;
    uint64_t thread;
    const struct gct_packed_call *calls;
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

#endif
