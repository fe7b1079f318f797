/* A program that uses the collector. It knows nothing about gctrail. */
#ifndef EXAMPLE_WORKLOAD_H
#define EXAMPLE_WORKLOAD_H

#include "values.h"

enum { WORKLOAD_MAX_THREADS = 64 };

struct workload {
    uint64_t threads;
    uint64_t steps; /* for each thread */
    uint64_t seed;
};

/* Runs the workload, and adds the number of objects of each type to `made`. Those numbers depend
 * only on `workload`, and not on how the threads interleave. */
void workload_run(const struct workload *workload, uint64_t made[VALUE_TYPES]);

#endif
