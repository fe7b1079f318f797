/* Statistics over a list of pauses. Nothing here reads the trace.
 *
 * The mutator is the program, as opposed to its collector. The minimum mutator utilisation for a
 * window length is the smallest share of time that the mutator got in any window of that length
 * (Cheng and Blelloch, "A Parallel, Real-Time Garbage Collector", 2001). It shows when short pauses
 * come so close together that they act as one long pause. */
#ifndef GCT_ANALYZE_PAUSES_STATISTICS_H
#define GCT_ANALYZE_PAUSES_STATISTICS_H

#include "analyze/pauses/pause.h"
#include "trace/times.h"

/* How long the pauses of a group took. Percentiles use the nearest rank, so each is the duration of
 * a real pause. All members are 0 for an empty group. */
struct gct_durations {
    uint64_t count;
    uint64_t total_ns;
    uint64_t p50_ns;
    uint64_t p90_ns;
    uint64_t p99_ns;
    uint64_t max_ns;
};

struct gct_generation_durations {
    int64_t generation;
    struct gct_durations durations;
};

/* One bar of the histogram: the pauses that took at least `from_ns` and less than `below_ns`. */
struct gct_pause_bucket {
    uint64_t from_ns;
    uint64_t below_ns;
    uint64_t count;
};

struct gct_utilisation {
    uint64_t window_ns;
    double share; /* from 0 to 1 */
};

struct gct_pause_statistics {
    /* Pointers to the pauses, from the longest to the shortest. Equal ones are in trace order. */
    GPtrArray *longest_first;
    struct gct_durations durations;
    uint64_t snapshot_ns; /* the part of the total that was spent on writing heap snapshots */
    uint64_t max_stop_ns; /* GCT_UNKNOWN_DURATION if no pause says how long stopping took */
    GArray *generations;  /* of struct gct_generation_durations, with the youngest first */
    /* Of struct gct_pause_bucket, from the shortest pause to the longest. The bounds are 1, 2, 5,
     * 10, 20, 50... microseconds. */
    GArray *histogram;
    /* Of struct gct_utilisation, for the windows of 1, 10, 100... ms that fit in the period. */
    GArray *utilisation;
};

/* `pauses` holds struct gct_pause in order of time, and must outlive the result. They must all lie
 * within `period`, unless the period is empty, in which case no utilisation is computed. */
struct gct_pause_statistics gct_pause_statistics_of(const GArray *pauses,
                                                    struct gct_time_span period);
/* Returns another reference to the same statistics. */
struct gct_pause_statistics gct_pause_statistics_ref(const struct gct_pause_statistics *statistics);
void gct_pause_statistics_clear(struct gct_pause_statistics *statistics);

/* Both take the durations of some pauses. The histogram is a new array like the one above. */
struct gct_durations gct_durations_of(const uint64_t *longest_first, size_t count);
GArray *gct_histogram_of(const uint64_t *longest_first, size_t count);

/* Returns a new array like `utilisation` in struct gct_pause_statistics. */
GArray *gct_utilisation_by_decade(const GArray *pauses, struct gct_time_span period);

/* The window must be at least 1 ns long, and no longer than the period. */
struct gct_utilisation gct_minimum_utilisation(const GArray *pauses, struct gct_time_span period,
                                               uint64_t window_ns);

#endif
