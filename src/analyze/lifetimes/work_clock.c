/* Finds the origins whose objects get ever larger, and maps one clock to the other by a piecewise
 * linear function; see work_clock.h. */
#include "analyze/lifetimes/work_clock.h"

#include "base/numbering.h"
#include "base/sorted.h"

/* Copies that are smaller than this hardly move the clock. */
#define MIN_COPY_BYTES 1024U
/* Samples share a batch if they are born within this fraction of the clock so far. */
#define BATCH_DIVISOR 64U
/* An origin makes copies if it has so many samples and this share of all bytes, and if its objects
 * are larger by this factor in the later half of its bytes. A buffer that doubles has far fewer. */
#define MIN_SAMPLES 100U
#define MIN_SHARE 0.1
#define MIN_SIZE_FACTOR 1.5
/* A small sample stands for so many objects that it is noisy, which this bound makes up for. */
#define MAX_CORRECTION 16.0

struct batch {
    uint64_t born;
    double bytes;
    double objects;
};

struct series {
    GArray *batches;
    double bytes;
    uint64_t samples;
};

struct knot {
    uint64_t allocated;
    double work;
};

struct gct_work_clock {
    gct_keyed_array series; /* by origin */
    GArray *knots;          /* both members rise from each to the next */
    double allocated;
};

static void clear_series(void *series)
{
    g_array_unref(((struct series *)series)->batches);
}

gct_work_clock *gct_work_clock_new(void)
{
    gct_work_clock *clock = g_new(gct_work_clock, 1);
    *clock = (gct_work_clock){gct_keyed_array_new(sizeof(struct series)),
                              g_array_new(FALSE, FALSE, sizeof(struct knot)), 0};
    g_array_set_clear_func(clock->series.items, clear_series);
    return clock;
}

void gct_work_clock_free(gct_work_clock *clock)
{
    gct_keyed_array_clear(&clock->series);
    g_array_unref(clock->knots);
    g_free(clock);
}

static struct batch *batch_at(const struct series *series, guint index)
{
    return &g_array_index(series->batches, struct batch, index);
}

static struct knot *knot_at(const gct_work_clock *clock, size_t index)
{
    return &g_array_index(clock->knots, struct knot, index);
}

void gct_work_clock_add(gct_work_clock *clock, uint32_t origin, uint64_t born, uint64_t size,
                        uint64_t weight)
{
    clock->allocated += (double)weight;
    if (size < MIN_COPY_BYTES || weight == 0)
        return;
    struct series *series = gct_keyed_item(&clock->series, origin);
    if (!series->batches)
        series->batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
    guint count = series->batches->len;
    if (count == 0 || born - born / BATCH_DIVISOR > batch_at(series, count - 1)->born)
        g_array_append_vals(series->batches, &(struct batch){.born = born}, 1);
    struct batch *batch = batch_at(series, series->batches->len - 1);
    batch->bytes += (double)weight;
    batch->objects += (double)weight / (double)size;
    series->bytes += (double)weight;
    series->samples++;
}

static bool makes_copies(const struct series *series, double allocated)
{
    if (series->samples < MIN_SAMPLES || series->bytes < MIN_SHARE * allocated)
        return false;
    struct batch halves[2] = {0};
    for (guint i = 0; i < series->batches->len; i++) {
        struct batch *half = &halves[halves[0].bytes >= series->bytes / 2];
        half->bytes += batch_at(series, i)->bytes;
        half->objects += batch_at(series, i)->objects;
    }
    return halves[1].bytes * halves[0].objects >
           MIN_SIZE_FACTOR * halves[0].bytes * halves[1].objects;
}

static double even_bytes(const struct batch *batch, double mean_size)
{
    return MIN(batch->objects * mean_size, MAX_CORRECTION * batch->bytes);
}

/* Adds a knot for each batch, whose `work` is the amount by which that batch shifts the clock. */
static void add_shifts(gct_work_clock *clock, const struct series *series)
{
    double objects = 0;
    for (guint i = 0; i < series->batches->len; i++)
        objects += batch_at(series, i)->objects;
    double total = 0;
    for (guint i = 0; i < series->batches->len; i++)
        total += even_bytes(batch_at(series, i), series->bytes / objects);
    for (guint i = 0; i < series->batches->len; i++) {
        const struct batch *batch = batch_at(series, i);
        double bytes = even_bytes(batch, series->bytes / objects) * series->bytes / total;
        g_array_append_vals(clock->knots, &(struct knot){batch->born, bytes - batch->bytes}, 1);
    }
}

void gct_work_clock_finish(gct_work_clock *clock)
{
    for (guint i = 0; i < clock->series.items->len; i++) {
        const struct series *series = &g_array_index(clock->series.items, struct series, i);
        if (makes_copies(series, clock->allocated))
            add_shifts(clock, series);
    }
    g_array_set_size(clock->series.items, 0);
    g_array_sort(clock->knots, gct_compare_keys);
    double shift = 0;
    guint kept = 0;
    for (guint i = 0; i < clock->knots->len; i++) {
        struct knot knot = {knot_at(clock, i)->allocated,
                            (double)knot_at(clock, i)->allocated + shift};
        shift += knot_at(clock, i)->work;
        if (kept == 0 || (knot.allocated > knot_at(clock, kept - 1)->allocated &&
                          knot.work > knot_at(clock, kept - 1)->work))
            *knot_at(clock, kept++) = knot;
    }
    g_array_set_size(clock->knots, kept);
}

/* Returns the slope after the first `count` knots. Before and after all of them it is 1. */
static double slope_after(const gct_work_clock *clock, size_t count)
{
    if (count == 0 || count == clock->knots->len)
        return 1;
    const struct knot *knots = knot_at(clock, count - 1);
    return (knots[1].work - knots[0].work) / (double)(knots[1].allocated - knots[0].allocated);
}

double gct_work_at(const gct_work_clock *clock, uint64_t allocated)
{
    size_t count =
        gct_count_keys_up_to(clock->knots->data, clock->knots->len, sizeof(struct knot), allocated);
    struct knot last = count > 0 ? *knot_at(clock, count - 1) : (struct knot){0};
    return last.work + (double)(allocated - last.allocated) * slope_after(clock, count);
}

static int work_is_after(const void *knot, const void *work)
{
    return ((const struct knot *)knot)->work > *(const double *)work;
}

uint64_t gct_allocated_at(const gct_work_clock *clock, double work)
{
    size_t count = gct_count_up_to(clock->knots->data, clock->knots->len, sizeof(struct knot),
                                   &work, work_is_after);
    struct knot last = count > 0 ? *knot_at(clock, count - 1) : (struct knot){0};
    double allocated = (double)last.allocated + (work - last.work) / slope_after(clock, count);
    return (uint64_t)CLAMP(allocated, 0, 0x1p63);
}
