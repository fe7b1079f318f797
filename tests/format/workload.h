/* Defines fixed sequences of events, which two threads record in turn. The fixtures hold these
 * events, so they must never change. */
#ifndef GCT_TESTS_FORMAT_WORKLOAD_H
#define GCT_TESTS_FORMAT_WORKLOAD_H

#include "outcome.h"

/* In a round each thread has one turn. A round ends in a flush, unless the kill comes first. */
struct workload {
    const char *name;
    unsigned rounds;
    unsigned turn_events;
    uint64_t limit;
    bool killed;
};

extern const struct workload closed_workload;
extern const struct workload killed_workload;
extern const struct workload limited_workload;
extern const struct workload limited_killed_workload;

/* A workload that ends in a kill leaves its last round in the rings. */
void record_workload(const struct workload *workload, const char *path);

/* Checks the kind, fields and worker of every event, and that none is missing. */
void assert_is_workload(const struct workload *workload, gct_reader *reader);

#endif
