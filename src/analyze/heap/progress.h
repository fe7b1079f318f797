/* Measures how far the program had come at each snapshot, so that idle time and extra snapshots do
 * not change the shape of its growth. The measure is the allocation clock if the trace has one, or
 * else the number of minor collections, or else the number of snapshots. */
#ifndef GCT_ANALYZE_HEAP_PROGRESS_H
#define GCT_ANALYZE_HEAP_PROGRESS_H

#include "analyze/heap/snapshots.h"

typedef struct gct_progress {
    /* These two count the bytes that were allocated in scope, before any teardown. */
    uint64_t allocated;
    uint64_t unseen; /* since the last snapshot or check of the samples */
    uint64_t minor_collections;
    uint64_t last_check;
    bool is_torn_down;
    GArray *marks; /* the clocks at the start of each snapshot */
} gct_progress;

gct_progress *gct_progress_collect(gct_driver *driver);
void gct_progress_free(gct_progress *progress);

/* Stores the position of each of these loaded snapshots, from 0 for the first to 1 for the last.
 * Without a clock, an unchanged heap may be full or merely idle. So this returns the number of
 * snapshots up to the first of those after which the program may have done nothing. */
size_t gct_position_snapshots(const gct_progress *progress, struct gct_snapshot *const *snapshots,
                              size_t count, double *positions);

/* Whether at most a fifth of the allocation came after the snapshot. */
bool gct_is_near_end(const gct_progress *progress, const struct gct_snapshot *snapshot);

#endif
