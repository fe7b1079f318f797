#include "analyze/snapshot/trend.h"

#include "analyze/snapshot/numbering.h"

#include <stdlib.h>
#include <string.h>

/* Growth by less than a twentieth passes for noise, unless it has so many rises and no fall. */
#define NOISE_PART 20U
#define CONVINCING_RISES 5U
/* The last fifth of the steps must keep up this much of the usual pace. */
#define RECENT_PART 5U
#define LEAST_PACE 0.6
/* Or this much, if the last two steps count as one and the second is not a trifle of it. */
#define LEAST_JOINED_PACE 0.9
#define TRIFLE_PART 5U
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

/* From any peak to a later trough. */
static uint64_t deepest_fall(const uint64_t *sizes, size_t count)
{
    uint64_t fall = 0;
    for (size_t i = 1; i < count; i++)
        fall = MAX(fall, highest(sizes, i + 1) - sizes[i]);
    return fall;
}

/* The amounts by which new highs were set. Returns their number. */
static size_t list_rises(const uint64_t *sizes, size_t count, uint64_t *rises)
{
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (sizes[i] > highest(sizes, i))
            rises[found++] = sizes[i] - highest(sizes, i);
    return found;
}

/* Troughs are compared, which a sawtooth leaves level. */
static bool has_grown(const uint64_t *sizes, size_t count)
{
    size_t third = MAX(count / 3, 1);
    uint64_t before = lowest(sizes, third);
    uint64_t after = lowest(sizes + count - third, third);
    uint64_t fall = deepest_fall(sizes, count);
    uint64_t rises[GCT_MAX_SERIES];
    if (after <= before || after - before <= fall)
        return false;
    return after - before >= before / NOISE_PART ||
           (fall == 0 && list_rises(sizes, count, rises) >= CONVINCING_RISES);
}

static int compare_sizes(const void *left, const void *right)
{
    return gct_order(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The usual rise is a median, so that a warm-up before a leak does not set the pace. */
static bool keeps_growing(const uint64_t *sizes, size_t count, double least_pace)
{
    size_t third = MAX(count / 3, 1);
    uint64_t rises[GCT_MAX_SERIES];
    size_t rise_count = list_rises(sizes, count, rises);
    if (rise_count < 2 + (count >= 8) ||
        lowest(sizes + count - third, third) <= highest(sizes, third))
        return false;
    /* One jump at the end is no trend, whatever trifle came before it. */
    if ((double)rises[rise_count - 1] > MAX_LAST_SHARE * (double)(highest(sizes, count) - sizes[0]))
        return false;
    qsort(rises, rise_count, sizeof *rises, compare_sizes);
    size_t middle = rise_count / 2;
    double usual_rise = ((double)rises[middle] + (double)rises[rise_count - 1 - middle]) / 2;
    double usual_pace = usual_rise * (double)rise_count / (double)(count - 1);
    size_t recent = MAX((count - 1) / RECENT_PART, 1);
    uint64_t recent_rise = highest(sizes, count) - highest(sizes, count - recent);
    return (double)recent_rise >= least_pace * usual_pace * (double)recent;
}

/* Collections come at uneven times, and an extra one splits a usual step into two slow ones. */
static bool ends_in_split_step(const uint64_t *sizes, size_t count)
{
    if (count < 3)
        return false;
    uint64_t top = highest(sizes, count);
    if (top - highest(sizes, count - 1) <= (top - highest(sizes, count - 2)) / TRIFLE_PART)
        return false;
    uint64_t joined[GCT_MAX_SERIES];
    memcpy(joined, sizes, (count - 2) * sizeof *sizes);
    joined[count - 2] = sizes[count - 1];
    return keeps_growing(joined, count - 1, LEAST_JOINED_PACE);
}

enum gct_trend gct_judge_trend(const uint64_t *sizes, size_t count)
{
    if (!has_grown(sizes, count))
        return GCT_TREND_STEADY;
    /* The last snapshot is often taken at exit, after the work has ended, so it may be level. */
    bool ends_level = sizes[count - 1] <= sizes[count - 2];
    bool is_growing = keeps_growing(sizes, count, LEAST_PACE) ||
                      keeps_growing(sizes, count - 1, LEAST_PACE) ||
                      ends_in_split_step(sizes, count - ends_level);
    return is_growing ? GCT_TREND_GROWING : GCT_TREND_SETTLED;
}

char *gct_draw_trend(const uint64_t *sizes, size_t count)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t low = lowest(sizes, count);
    double span = (double)MAX(highest(sizes, count) - low, 1);
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append(line,
                        bars[(size_t)((double)(sizes[i] - low) / span * (G_N_ELEMENTS(bars) - 1))]);
    return g_string_free(line, FALSE);
}
