/* What the tests of the CPU sampler share. They count in CPU time, which a busy machine does not
 * stretch. */
#ifndef GCT_TESTS_RECORDER_BURN_H
#define GCT_TESTS_RECORDER_BURN_H

#include "recorder/host.h"

/* One sample a millisecond. */
#define SAMPLING (&(const struct gct_config){.cpu_hz = 1000})

/* Uses this much of the calling thread's CPU time. */
void burn(unsigned milliseconds);

/* Of one thread, or of all for 0. The trace must be closed and whole. */
uint64_t samples_of(const char *path, uint64_t thread);

uint64_t lost_in(const char *path);

/* The CPU time of the trace's `cpu_unsampled` events that are `blocked`, or that are not. */
uint64_t unsampled_ms_in(const char *path, bool blocked);

#endif
