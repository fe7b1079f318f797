/* Computes the percentiles, the histogram and the minimum mutator utilisation of pauses. */
#include "analyze/pauses/statistics.h"

#include "base/sorted.h"
#include "base/units.h"

#include <assert.h>

/* An item of a GPtrArray of pauses. */
typedef const struct gct_pause *pause_pointer;

static int compare_longest_first(const void *left, const void *right)
{
    return gct_order((*(const pause_pointer *)right)->duration_ns,
                     (*(const pause_pointer *)left)->duration_ns);
}

static int compare_generations(const void *left, const void *right)
{
    int64_t a = (*(const pause_pointer *)left)->generation;
    int64_t b = (*(const pause_pointer *)right)->generation;
    return (a > b) - (a < b);
}

static uint64_t percentile(const uint64_t *longest_first, size_t count, size_t percent)
{
    size_t rank = (count * percent + 99) / 100; /* the shortest pause has rank 1 */
    return count > 0 ? longest_first[count - rank] : 0;
}

struct gct_durations gct_durations_of(const uint64_t *longest_first, size_t count)
{
    struct gct_durations durations = {.count = count,
                                      .p50_ns = percentile(longest_first, count, 50),
                                      .p90_ns = percentile(longest_first, count, 90),
                                      .p99_ns = percentile(longest_first, count, 99),
                                      .max_ns = percentile(longest_first, count, 100)};
    for (size_t i = 0; i < count; i++)
        durations.total_ns += longest_first[i];
    return durations;
}

/* The caller frees the result. */
static uint64_t *list_durations(const GPtrArray *pauses)
{
    uint64_t *durations_ns = g_new(uint64_t, pauses->len);
    for (guint i = 0; i < pauses->len; i++)
        durations_ns[i] = ((pause_pointer)pauses->pdata[i])->duration_ns;
    return durations_ns;
}

static GArray *group_by_generation(GPtrArray *longest_first)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct gct_generation_durations));
    /* GLib's sort is stable, so each generation still has its longest pause first. */
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(longest_first, NULL, NULL);
    g_ptr_array_sort(sorted, compare_generations);
    const pause_pointer *pauses = (const pause_pointer *)sorted->pdata;
    uint64_t *durations_ns = list_durations(sorted);
    for (size_t first = 0, end = 0; first < sorted->len; first = end) {
        int64_t generation = pauses[first]->generation;
        while (end < sorted->len && pauses[end]->generation == generation)
            end++;
        struct gct_generation_durations group = {
            generation, gct_durations_of(durations_ns + first, end - first)};
        g_array_append_val(groups, group);
    }
    g_free(durations_ns);
    return groups;
}

/* Returns the next number of the series 1, 2, 5, 10, 20, 50..., which ends with UINT64_MAX. */
static uint64_t next_round_number(uint64_t number)
{
    if (number > UINT64_MAX / 3)
        return UINT64_MAX;
    uint64_t first_digit = number;
    while (first_digit >= 10)
        first_digit /= 10;
    return first_digit == 2 ? number / 2 * 5 : number * 2;
}

GArray *gct_histogram_of(const uint64_t *longest_first, size_t count)
{
    GArray *histogram = g_array_new(FALSE, FALSE, sizeof(struct gct_pause_bucket));
    struct gct_pause_bucket bucket = {.below_ns = GCT_NS_PER_US};
    for (size_t left = count; left > 0;) {
        bool is_last = bucket.below_ns == UINT64_MAX;
        for (; left > 0 && (is_last || longest_first[left - 1] < bucket.below_ns); left--)
            bucket.count++;
        if (bucket.count > 0 || histogram->len > 0)
            g_array_append_val(histogram, bucket);
        bucket = (struct gct_pause_bucket){bucket.below_ns, next_round_number(bucket.below_ns), 0};
    }
    return histogram;
}

/* One edge of a window that slides over the pauses. An edge only moves forward. */
struct window_edge {
    size_t passed;      /* the number of pauses that lie wholly before the edge */
    uint64_t passed_ns; /* their total duration */
};

/* Moves the edge to `time_ns`, and returns for how long the program was paused before that time. */
static uint64_t paused_before(const GArray *pauses, struct window_edge *edge, uint64_t time_ns)
{
    for (; edge->passed < pauses->len; edge->passed++) {
        const struct gct_pause *pause = gct_pause_at(pauses, edge->passed);
        if (time_ns <= pause->start_ns)
            break;
        if (time_ns - pause->start_ns < pause->duration_ns)
            return edge->passed_ns + (time_ns - pause->start_ns);
        edge->passed_ns += pause->duration_ns;
    }
    return edge->passed_ns;
}

struct gct_utilisation gct_minimum_utilisation(const GArray *pauses, struct gct_time_span period,
                                               uint64_t window_ns)
{
    assert(window_ns > 0 && window_ns <= gct_length_of(period));
    /* It is enough to try the windows that begin with a pause, and the last window of the period.
     * Any other window can slide to one of those without losing any of its paused time. */
    struct window_edge start = {0};
    struct window_edge end = {0};
    uint64_t worst_ns = 0;
    for (guint i = 0; i < pauses->len; i++) {
        uint64_t start_ns = MIN(gct_pause_at(pauses, i)->start_ns, period.last_ns - window_ns);
        uint64_t paused_ns = paused_before(pauses, &end, start_ns + window_ns) -
                             paused_before(pauses, &start, start_ns);
        worst_ns = MAX(worst_ns, paused_ns);
    }
    return (struct gct_utilisation){window_ns,
                                    1 - (double)MIN(worst_ns, window_ns) / (double)window_ns};
}

GArray *gct_utilisation_by_decade(const GArray *pauses, struct gct_time_span period)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct gct_utilisation));
    for (uint64_t window_ns = GCT_NS_PER_MS; pauses->len > 0 && window_ns <= gct_length_of(period);
         window_ns *= 10) {
        struct gct_utilisation point = gct_minimum_utilisation(pauses, period, window_ns);
        g_array_append_val(points, point);
        if (window_ns > UINT64_MAX / 10)
            break;
    }
    return points;
}

struct gct_pause_statistics gct_pause_statistics_of(const GArray *pauses,
                                                    struct gct_time_span period)
{
    GPtrArray *sorted = g_ptr_array_sized_new(pauses->len);
    struct gct_pause_statistics statistics = {.longest_first = sorted,
                                              .max_stop_ns = GCT_UNKNOWN_DURATION};
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses, i);
        g_ptr_array_add(sorted, (void *)pause);
        statistics.snapshot_ns += pause->snapshot_ns;
        statistics.max_stop_ns = gct_longer_stop(statistics.max_stop_ns, pause->stop_ns);
    }
    g_ptr_array_sort(sorted, compare_longest_first);
    statistics.generations = group_by_generation(sorted);
    uint64_t *durations_ns = list_durations(sorted);
    statistics.durations = gct_durations_of(durations_ns, sorted->len);
    statistics.histogram = gct_histogram_of(durations_ns, sorted->len);
    g_free(durations_ns);
    statistics.utilisation = gct_utilisation_by_decade(pauses, period);
    return statistics;
}

struct gct_pause_statistics gct_pause_statistics_ref(const struct gct_pause_statistics *statistics)
{
    g_ptr_array_ref(statistics->longest_first);
    g_array_ref(statistics->generations);
    g_array_ref(statistics->histogram);
    g_array_ref(statistics->utilisation);
    return *statistics;
}

void gct_pause_statistics_clear(struct gct_pause_statistics *statistics)
{
    g_clear_pointer(&statistics->longest_first, g_ptr_array_unref);
    g_clear_pointer(&statistics->generations, g_array_unref);
    g_clear_pointer(&statistics->histogram, g_array_unref);
    g_clear_pointer(&statistics->utilisation, g_array_unref);
}
