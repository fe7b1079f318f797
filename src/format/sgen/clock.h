/* Turns timestamps into times. Before v1 they could pass through a 32-bit int, which wraps every
 * 429 s; that is undone, provided that no two successive ones are further apart than that. */
#ifndef GCT_FORMAT_SGEN_CLOCK_H
#define GCT_FORMAT_SGEN_CLOCK_H

#include "format/sgen/dialect.h"

/* A smaller step back is a clock's jitter, not a wait of nearly 429 s. */
#define GCT_SGEN_JITTER_TICKS 10000000U

struct gct_sgen_clock {
    bool may_wrap;
    uint64_t ticks; /* of the latest timestamp that made sense */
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
