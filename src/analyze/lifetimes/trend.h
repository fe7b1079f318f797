/* The statistical tests that tell lasting growth from the ways in which a healthy heap changes.
 *
 * A position is a place in the run, on the allocation clock: 0 is the start and 1 is the end. The
 * thresholds were chosen on the seeded simulations of tests/analysis/test_leak_simulation.c. */
#ifndef GCT_ANALYZE_LIFETIMES_TREND_H
#define GCT_ANALYZE_LIFETIMES_TREND_H

#include <stddef.h>

/* From the least suspect to the most. */
enum gct_trend {
    GCT_TREND_STEADY,  /* the size is flat, shrinks, forms a sawtooth, or varies only by noise */
    GCT_TREND_SETTLED, /* it grew, but has stopped or slowed, like a cache that fills */
    GCT_TREND_UNCLEAR, /* it grew, and the data cannot tell whether that goes on */
    GCT_TREND_GROWING
};

#define GCT_PERIODS 30U

/* The bytes that were added for good in each of the equal periods of a run. */
struct gct_gains {
    double bytes[GCT_PERIODS];
    double variance[GCT_PERIODS]; /* of each estimate; 0 if the bytes are exact */
    double resolution;            /* so many bytes may have gone without a sample; 0 if exact */
};

void gct_gains_add(struct gct_gains *gains, double position, double bytes, double variance);

/* Returns the gains in the first, the middle or the last third of the run: 0, 1 or 2. */
double gct_gains_in_third(const struct gct_gains *gains, unsigned third);

/* Returns the gains without those that a warm-up accounts for. */
double gct_lasting_gains(const struct gct_gains *gains);

/* Tests whether the gains keep up their pace to the end of the run. */
enum gct_trend gct_trend_of_gains(const struct gct_gains *gains);

/* Returns the log of the odds that the gains come at an even pace, against the odds that they
 * speed up as the survivors of a cache with random eviction do. */
double gct_log_odds_of_even_pace(const struct gct_gains *gains);

/* A size that was measured at some position. A series has its points in order of position. */
struct gct_point {
    double position;
    double bytes;
};

/* With fewer points than this, a leak cannot be told from warm-up. */
#define GCT_MIN_POINTS 3U
/* With fewer points than this, a size that merely varies rises at every point too often. */
#define GCT_CONVINCING_POINTS 6U

/* Tests whether a series rises, and keeps up its pace. It takes time quadratic in `count`. */
enum gct_trend gct_trend_of_sizes(const struct gct_point *points, size_t count);

/* The same for sizes that are estimated from samples, of which each stands for `resolution` bytes.
 */
enum gct_trend gct_trend_of_estimates(const struct gct_point *points, size_t count,
                                      double resolution);

/* A buffer that grows by at least this factor grows in steps, and not continuously. */
#define GCT_MIN_STEP_FACTOR 1.4

/* Does the same for the capacity of a buffer. A buffer that doubles grows ever more rarely, so it
 * counts as growing for as long as its next step is not overdue. */
enum gct_trend gct_trend_of_capacity(const struct gct_point *points, size_t count);

#endif
