/* The rules that classify a trend. A step is the change from one snapshot to the next. A rise is
 * the amount by which a size exceeds all earlier sizes, and the pace is the rise per step. */
#include "analyze/heap/trend.h"

#include "base/sorted.h"

#include <assert.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Growth by less than a twentieth counts as noise, unless the size never falls and rises at least
 * CONVINCING_RISES times. */
#define NOISE_DIVISOR 20U
#define CONVINCING_RISES 5U
/* The last fifth of the steps must keep up at least MIN_PACE of the usual pace. */
#define RECENT_DIVISOR 5U
#define MIN_PACE 0.6
/* If the last two steps are joined into one, this stricter limit applies. They are joined only if
 * the second of them accounts for more than a fifth of their rise. */
#define MIN_JOINED_PACE 0.9
#define JOIN_DIVISOR 5U
/* The last rise may account for at most this share of all the growth. */
#define MAX_LAST_SHARE 0.8

static uint64_t lowest(const uint64_t *sizes, size_t count)
{
    uint64_t size = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        size = MIN(size, sizes[i]);
    return size;
}

static uint64_t highest(const uint64_t *sizes, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size = MAX(size, sizes[i]);
    return size;
}

/* Returns the largest drop from any size to a later one. */
static uint64_t deepest_fall(const uint64_t *sizes, size_t count)
{
    uint64_t fall = 0;
    for (size_t i = 1; i < count; i++)
        fall = MAX(fall, highest(sizes, i + 1) - sizes[i]);
    return fall;
}

/* Stores the rises in `rises`, and returns how many there are. */
static size_t list_rises(const uint64_t *sizes, size_t count, uint64_t *rises)
{
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (sizes[i] > highest(sizes, i))
            rises[found++] = sizes[i] - highest(sizes, i);
    return found;
}

/* Compares the lowest size in the first third with the lowest in the last third. Those are equal if
 * the size is a sawtooth. */
static bool has_grown(const uint64_t *sizes, size_t count)
{
    size_t third = MAX(count / 3, 1);
    uint64_t before = lowest(sizes, third);
    uint64_t after = lowest(sizes + count - third, third);
    uint64_t fall = deepest_fall(sizes, count);
    uint64_t rises[GCT_MAX_COMPARED_SNAPSHOTS];
    if (after <= before || after - before <= fall)
        return false;
    return after - before >= before / NOISE_DIVISOR ||
           (fall == 0 && list_rises(sizes, count, rises) >= CONVINCING_RISES);
}

/* The usual pace comes from the median rise, so that a warm-up before a leak does not set it. */
static bool keeps_growing(const uint64_t *sizes, size_t count, double min_pace)
{
    size_t third = MAX(count / 3, 1);
    uint64_t rises[GCT_MAX_COMPARED_SNAPSHOTS];
    size_t rise_count = list_rises(sizes, count, rises);
    /* The size must rise at least twice, or three times if there are eight snapshots or more. */
    if (rise_count < 2 + (count >= 8) ||
        lowest(sizes + count - third, third) <= highest(sizes, third))
        return false;
    /* A single jump at the end is not a trend, even if small rises came before it. */
    if ((double)rises[rise_count - 1] > MAX_LAST_SHARE * (double)(highest(sizes, count) - sizes[0]))
        return false;
    qsort(rises, rise_count, sizeof *rises, gct_compare_keys);
    size_t middle = rise_count / 2;
    double usual_rise = ((double)rises[middle] + (double)rises[rise_count - 1 - middle]) / 2;
    double usual_pace = usual_rise * (double)rise_count / (double)(count - 1);
    size_t recent = MAX((count - 1) / RECENT_DIVISOR, 1);
    uint64_t recent_rise = highest(sizes, count) - highest(sizes, count - recent);
    return (double)recent_rise >= min_pace * usual_pace * (double)recent;
}

/* Collections come at uneven times, and an extra one splits a usual step into two small ones. This
 * tests whether the size keeps growing once the last two steps are joined. */
static bool ends_in_split_step(const uint64_t *sizes, size_t count)
{
    if (count < 3)
        return false;
    uint64_t top = highest(sizes, count);
    if (top - highest(sizes, count - 1) <= (top - highest(sizes, count - 2)) / JOIN_DIVISOR)
        return false;
    uint64_t joined[GCT_MAX_COMPARED_SNAPSHOTS];
    memcpy(joined, sizes, (count - 2) * sizeof *sizes);
    joined[count - 2] = sizes[count - 1];
    return keeps_growing(joined, count - 1, MIN_JOINED_PACE);
}

enum gct_trend gct_classify_trend(const uint64_t *sizes, size_t count)
{
    assert(count >= 2 && count <= GCT_MAX_COMPARED_SNAPSHOTS);
    if (!has_grown(sizes, count))
        return GCT_TREND_STEADY;
    /* The last snapshot is often taken at exit, after the work has ended, so it may
     * show no growth. */
    bool ends_level = sizes[count - 1] <= sizes[count - 2];
    bool is_growing = keeps_growing(sizes, count, MIN_PACE) ||
                      keeps_growing(sizes, count - 1, MIN_PACE) ||
                      ends_in_split_step(sizes, count - ends_level);
    return is_growing ? GCT_TREND_GROWING : GCT_TREND_SETTLED;
}
