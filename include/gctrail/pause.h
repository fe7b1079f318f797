/* The words in which a collector explains its pauses. Traces store the numbers, so they never
 * change.
 *
 *     gct_emit_step_begin();                                   // or world_stopping
 *     ...
 *     gct_emit_step_end();
 *     gct_emit_pause_cause(GCT_PAUSE_FOR_ALLOCATION, stack);
 *     gct_emit_pause_sizes(bytes_before, bytes_after, GCT_UNKNOWN_SIZE);
 *
 * The events `pause_cause`, `pause_sizes`, `pause_phase` and `slowest_thread` are all optional.
 * Each describes the latest pause that the same thread has begun. So it may be logged after that
 * pause has ended, when working it out no longer holds up the other threads. */
#ifndef GCTRAIL_PAUSE_H
#define GCTRAIL_PAUSE_H

#include <stdint.h>

enum gct_pause_cause {
    GCT_PAUSE_FOR_UNKNOWN,
    GCT_PAUSE_FOR_ALLOCATION,   /* a space filled up, or the heap reached its threshold */
    GCT_PAUSE_FOR_LARGE_OBJECT, /* the same, for an object that is allocated on its own */
    GCT_PAUSE_FOR_REQUEST,      /* the program asked for a collection */
    GCT_PAUSE_FOR_SNAPSHOT,     /* the recorder asked for one, to take a snapshot */
    GCT_PAUSE_FOR_SHUTDOWN,     /* the runtime is shutting down */
    GCT_PAUSE_FOR_OTHER,        /* a known reason that is none of these, such as an unload */
    GCT_PAUSE_FOR_LAST_CHECK,   /* the recorder asked for one at the end, to check its samples */
    GCT_PAUSE_CAUSES
};

#define GCT_UNKNOWN_SIZE UINT64_MAX

/* A `pause_phase` of this name is not the collector's work. It is the time between `mark_start` and
 * `mark_end` that went into noting the roots for a snapshot, and counts as that snapshot's. */
#define GCT_SNAPSHOT_ROOTS_PHASE "roots for a snapshot"

#endif
