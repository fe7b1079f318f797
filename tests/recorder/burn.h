/* Helpers for the tests of the CPU sampler. They measure CPU time, which a busy machine does not
 * affect. */
#ifndef GCT_TESTS_RECORDER_BURN_H
#define GCT_TESTS_RECORDER_BURN_H

#include "recorder/host.h"

/* A configuration that takes one CPU sample per millisecond. */
#define SAMPLING (&(const struct gct_config){.cpu_hz = 1000})

/* Uses this much of the calling thread's CPU time. */
void burn(unsigned milliseconds);

/* Does the same, but works only in the first third of each of the kernel's ticks, and sleeps
 * through the next. Returns how many of its sleeps a signal has interrupted. */
unsigned burn_between_ticks(unsigned milliseconds);

/* Counts the samples of one thread, or of all threads if `thread` is 0. The trace must be closed
 * and undamaged. */
uint64_t samples_of(const char *path, uint64_t thread);

uint64_t lost_in(const char *path);

/* Sums the CPU time of the `cpu_unsampled` events whose `blocked` field has this value. */
uint64_t unsampled_ms_in(const char *path, bool blocked);

#endif
