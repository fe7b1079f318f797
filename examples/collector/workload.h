/* A program for the collector to serve. It knows nothing of gctrail. */
#ifndef EXAMPLE_WORKLOAD_H
#define EXAMPLE_WORKLOAD_H

#include "values.h"

enum { WORKLOAD_MAX_THREADS = 64 };

struct workload {
    uint64_t threads;
    uint64_t steps; /* of each thread */
    uint64_t seed;
};

/* Adds the number of objects of each type to `made`. Those numbers depend on the workload alone,
 * however its threads interleave. */
void workload_run(const struct workload *workload, uint64_t made[VALUE_TYPES]);

#endif
