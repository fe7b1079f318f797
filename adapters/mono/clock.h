/* The clock by which the module measures durations. It is read for every finalizer, so it is the
 * cheap one, which advances in steps of a few milliseconds. */
#ifndef GCT_MONO_CLOCK_H
#define GCT_MONO_CLOCK_H

#include <stdint.h>
#include <time.h>

#define GCT_MONO_SECOND_NS INT64_C(1000000000)

static inline int64_t gct_mono_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * GCT_MONO_SECOND_NS + now.tv_nsec;
}

#endif
