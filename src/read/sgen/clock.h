/* Turns SGen's timestamps into times. Before dialect v1, a timestamp could be cut to a 32-bit int,
 * which wraps every 429 s. The clock undoes that, provided that successive timestamps are less than
 * 429 s apart. */
#ifndef GCT_READ_SGEN_CLOCK_H
#define GCT_READ_SGEN_CLOCK_H

#include "read/sgen/dialect.h"

/* A timestamp that goes back by up to this much is taken as jitter of the clock, and not as a wait
 * of nearly 429 s. */
#define GCT_SGEN_JITTER_TICKS 10000000U

struct gct_sgen_clock {
    bool may_wrap;
    uint64_t ticks; /* the last valid timestamp, with any wrapping undone */
};

static inline void gct_sgen_clock_set(struct gct_sgen_clock *clock, int64_t timestamp)
{
    uint32_t back = (uint32_t)clock->ticks - (uint32_t)timestamp;
    if (!clock->may_wrap || timestamp != (int32_t)timestamp) {
        if (timestamp >= 0 && timestamp <= INT64_MAX / GCT_SGEN_NS_PER_TICK)
            clock->ticks = (uint64_t)timestamp;
    } else if (back <= GCT_SGEN_JITTER_TICKS && back <= clock->ticks) {
        clock->ticks -= back;
    } else {
        clock->ticks += (1ULL << 32) - back;
    }
}

#endif
