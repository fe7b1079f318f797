/* Keeps the durations of a trace's pauses, and ranks those of many traces together. */
#include "analyze/merged/pause_lengths.h"

#include "base/sorted.h"

#include <string.h>

/* The pauses of one generation in one trace. */
struct slice {
    int64_t generation;
    size_t count;
    const uint64_t *durations_ns;
};

struct gct_pause_lengths {
    GArray *slices;
    uint64_t *durations_ns; /* the slices point into this */
};

static int order_generations(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_pauses(const void *left, const void *right)
{
    return order_generations((*(const struct gct_pause *const *)left)->generation,
                             (*(const struct gct_pause *const *)right)->generation);
}

gct_pause_lengths *gct_pause_lengths_of(const GArray *pauses)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(pauses->len);
    for (guint i = 0; i < pauses->len; i++)
        g_ptr_array_add(sorted, (void *)gct_pause_at(pauses, i));
    g_ptr_array_sort(sorted, compare_pauses);
    gct_pause_lengths *lengths = g_atomic_rc_box_new(gct_pause_lengths);
    lengths->slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
    lengths->durations_ns = g_new(uint64_t, pauses->len);
    struct slice *last = NULL;
    for (guint i = 0; i < sorted->len; i++) {
        const struct gct_pause *pause = sorted->pdata[i];
        if (!last || last->generation != pause->generation) {
            struct slice slice = {pause->generation, 0, &lengths->durations_ns[i]};
            g_array_append_val(lengths->slices, slice);
            last = &g_array_index(lengths->slices, struct slice, lengths->slices->len - 1);
        }
        lengths->durations_ns[i] = pause->duration_ns;
        last->count++;
    }
    return lengths;
}

gct_pause_lengths *gct_pause_lengths_ref(gct_pause_lengths *lengths)
{
    return g_atomic_rc_box_acquire(lengths);
}

static void clear_lengths(void *data)
{
    gct_pause_lengths *lengths = data;
    g_array_unref(lengths->slices);
    g_free(lengths->durations_ns);
}

void gct_pause_lengths_unref(gct_pause_lengths *lengths)
{
    g_atomic_rc_box_release_full(lengths, clear_lengths);
}

static int compare_slices(const void *left, const void *right)
{
    return order_generations(((const struct slice *)left)->generation,
                             ((const struct slice *)right)->generation);
}

static int compare_longest_first(const void *left, const void *right)
{
    return gct_order(*(const uint64_t *)right, *(const uint64_t *)left);
}

static struct gct_durations rank(uint64_t *durations_ns, size_t count)
{
    if (count > 0)
        qsort(durations_ns, count, sizeof *durations_ns, compare_longest_first);
    return gct_durations_of(durations_ns, count);
}

struct gct_pause_statistics gct_statistics_of_lengths(const GPtrArray *lengths)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
    for (guint i = 0; i < lengths->len; i++) {
        const GArray *more = ((const gct_pause_lengths *)lengths->pdata[i])->slices;
        g_array_append_vals(slices, more->data, more->len);
    }
    g_array_sort(slices, compare_slices);
    const struct slice *all = (const void *)slices->data;
    size_t count = 0;
    for (guint i = 0; i < slices->len; i++)
        count += all[i].count;

    uint64_t *durations_ns = g_new(uint64_t, count);
    struct gct_pause_statistics statistics = {
        .generations = g_array_new(FALSE, FALSE, sizeof(struct gct_generation_durations))};
    for (size_t i = 0, first = 0, end = 0; i < slices->len; i++) {
        memcpy(durations_ns + end, all[i].durations_ns, all[i].count * sizeof *durations_ns);
        end += all[i].count;
        if (i + 1 < slices->len && all[i + 1].generation == all[i].generation)
            continue;
        struct gct_generation_durations group = {all[i].generation,
                                                 rank(durations_ns + first, end - first)};
        g_array_append_val(statistics.generations, group);
        first = end;
    }
    statistics.durations = rank(durations_ns, count);
    statistics.histogram = gct_histogram_of(durations_ns, count);
    g_free(durations_ns);
    return statistics;
}
