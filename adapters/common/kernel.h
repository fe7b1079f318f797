/* What several parts of the adapters need from the kernel: a precise clock, and threads' names. */
#ifndef GCT_ADAPTERS_KERNEL_H
#define GCT_ADAPTERS_KERNEL_H

#include "base/units.h"

#include <stdint.h>
#include <time.h>

/* The size of a thread's name in the kernel, with its terminator. */
#define GCT_KERNEL_NAME_BYTES 16

/* A signal handler may call this. */
static inline uint64_t gct_precise_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * GCT_NS_PER_S + (uint64_t)now.tv_nsec;
}

#endif
