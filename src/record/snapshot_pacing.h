/* The rule by which GCT_HEAP_AUTO chooses its moments. It is a pure function of a few numbers.
 *
 * Nobody knows how long a run will be. So each snapshot waits until the run has grown by a factor
 * since the previous one. Their number then grows with the logarithm of the run's length, and the
 * last one is late in the run wherever that ends. The run is measured in three ways:
 *
 *   - by the allocation clock, which spreads the snapshots over the program's work;
 *   - by the peak of the resident size, which catches a heap that swells late in a long run;
 *   - by time, for a program that allocates much at its start and little afterwards.
 *
 * A snapshot is due a little earlier in a full collection of the program's own, which saves forcing
 * one. None is due if the snapshots would then exceed their share of the run's time. */
#ifndef GCT_RECORD_SNAPSHOT_PACING_H
#define GCT_RECORD_SNAPSHOT_PACING_H

#include <stdbool.h>
#include <stdint.h>

/* How far the run has come. */
struct gct_run_progress {
    uint64_t elapsed_ns; /* since the recording of this process began */
    uint64_t allocated_bytes;
    uint64_t peak_resident_bytes;
    bool has_clock;     /* false if the runtime does not count its allocations */
    bool has_collected; /* the program has run a full collection by itself */
};

/* The snapshots so far, whatever caused them. */
struct gct_snapshot_history {
    struct gct_run_progress last; /* at the latest one, or else at the start */
    uint64_t count;
    uint64_t spent_ns;
    uint64_t last_cost_ns;
    bool is_level; /* the latest two found heaps of about the same size */
};

/* `is_collecting` says that the program has begun a full collection by itself. */
bool gct_is_auto_snapshot_due(const struct gct_snapshot_history *history,
                              const struct gct_run_progress *now, bool is_collecting);

/* Returns whether two snapshots with so many objects and references are about the same size. */
bool gct_is_heap_level(uint64_t earlier_items, uint64_t later_items);

/* Returns how long to wait before asking gct_is_auto_snapshot_due again. */
uint64_t gct_auto_poll_ns(uint64_t elapsed_ns);

#endif
