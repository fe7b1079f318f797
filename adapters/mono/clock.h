/* The clock by which the module measures durations. */
#ifndef GCT_MONO_CLOCK_H
#define GCT_MONO_CLOCK_H

#include <stdint.h>
#include <time.h>

#define GCT_MONO_SECOND_NS INT64_C(1000000000)

static inline int64_t gct_mono_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * GCT_MONO_SECOND_NS + now.tv_nsec;
}

#endif
