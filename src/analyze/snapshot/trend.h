/* Tells a leak from the ways in which a healthy heap changes, by a size in successive snapshots. */
#ifndef GCT_ANALYZE_SNAPSHOT_TREND_H
#define GCT_ANALYZE_SNAPSHOT_TREND_H

#include <stddef.h>
#include <stdint.h>

#define GCT_MAX_SERIES 32U
#define GCT_LEAST_SERIES_TO_JUDGE 3U

enum gct_trend {
    GCT_TREND_STEADY,  /* flat, shrinking, a sawtooth, or noise */
    GCT_TREND_SETTLED, /* it grew at once, or has stopped or slowed, as a cache that fills does */
    GCT_TREND_GROWING
};

/* It takes 2 to GCT_MAX_SERIES sizes. */
enum gct_trend gct_judge_trend(const uint64_t *sizes, size_t count);

/* The sizes as a line of bars, to be freed. */
char *gct_draw_trend(const uint64_t *sizes, size_t count);

#endif
