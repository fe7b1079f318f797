/* Classifies how a size changes over successive snapshots, to tell a leak from the ways in which a
 * healthy heap changes. */
#ifndef GCT_ANALYZE_HEAP_TREND_H
#define GCT_ANALYZE_HEAP_TREND_H

#include <stddef.h>
#include <stdint.h>

#define GCT_MAX_COMPARED_SNAPSHOTS 32U
/* With fewer snapshots than this, a leak cannot be told from warm-up. */
#define GCT_MIN_SNAPSHOTS_FOR_LEAK 3U

enum gct_trend {
    GCT_TREND_STEADY,  /* the size is flat, shrinks, forms a sawtooth, or varies only by noise */
    GCT_TREND_SETTLED, /* it grew in one jump, or has stopped or slowed, like a cache that fills */
    GCT_TREND_GROWING
};

/* `count` must be from 2 to GCT_MAX_COMPARED_SNAPSHOTS. */
enum gct_trend gct_classify_trend(const uint64_t *sizes, size_t count);

#endif
