/* Extends and coarsens the series; see series.h. */
#include "analyze/live/series.h"

#include "base/arithmetic.h"
#include "base/rounding.h"
#include "base/units.h"
#include "trace/times.h"

#define FIRST_POINT_NS (125 * GCT_NS_PER_MS)

static void forget_sizes(struct gct_series *series)
{
    for (unsigned gauge = 0; gauge < GCT_LIVE_GAUGES; gauge++)
        series->sizes[gauge] = GCT_LIVE_UNKNOWN;
}

void gct_series_init(struct gct_series *series, uint64_t first_ns)
{
    *series = (struct gct_series){.first_ns = first_ns, .point_ns = FIRST_POINT_NS};
    forget_sizes(series);
}

static uint64_t higher(uint64_t a, uint64_t b)
{
    return a == GCT_LIVE_UNKNOWN || b == GCT_LIVE_UNKNOWN ? MIN(a, b) : MAX(a, b);
}

static void extend_to(struct gct_series *series, unsigned count)
{
    for (; series->count < count; series->count++) {
        struct gct_series_point *point = &series->points[series->count];
        *point = (struct gct_series_point){.lacks_allocations = series->lacks_allocations};
        memcpy(point->peaks, series->sizes, sizeof point->peaks);
    }
}

static void coarsen(struct gct_series *series)
{
    extend_to(series, series->count + series->count % 2);
    series->count /= 2;
    series->point_ns *= 2;
    for (size_t i = 0; i < series->count; i++) {
        struct gct_series_point merged = series->points[2 * i];
        const struct gct_series_point *later = &series->points[2 * i + 1];
        for (unsigned gauge = 0; gauge < GCT_LIVE_GAUGES; gauge++)
            merged.peaks[gauge] = higher(merged.peaks[gauge], later->peaks[gauge]);
        merged.allocated_bytes = gct_capped_sum(merged.allocated_bytes, later->allocated_bytes);
        merged.max_pause_ns = MAX(merged.max_pause_ns, later->max_pause_ns);
        merged.lacks_allocations |= later->lacks_allocations;
        series->points[i] = merged;
    }
}

struct gct_series_point *gct_series_point_at(struct gct_series *series, uint64_t time_ns)
{
    uint64_t offset_ns = gct_time_between(series->first_ns, time_ns);
    while (offset_ns / GCT_LIVE_MAX_POINTS >= series->point_ns)
        coarsen(series);
    unsigned index = (unsigned)(offset_ns / series->point_ns);
    extend_to(series, index + 1);
    return &series->points[index];
}

void gct_series_set_size(struct gct_series *series, enum gct_live_gauge gauge, uint64_t time_ns,
                         uint64_t bytes)
{
    uint64_t *peak = &gct_series_point_at(series, time_ns)->peaks[gauge];
    *peak = higher(*peak, bytes);
    series->sizes[gauge] = bytes;
}

void gct_series_set_lack(struct gct_series *series, uint64_t time_ns, bool lacks_allocations)
{
    gct_series_point_at(series, time_ns)->lacks_allocations |= lacks_allocations;
    series->lacks_allocations = lacks_allocations;
}

void gct_series_skip_to(struct gct_series *series, uint64_t time_ns)
{
    bool lacked_allocations = series->lacks_allocations;
    forget_sizes(series);
    series->lacks_allocations = true;
    gct_series_set_lack(series, time_ns, true);
    series->lacks_allocations = lacked_allocations;
}

void gct_series_show(const struct gct_series *series, uint64_t settled_ns, gct_live_view *view)
{
    /* Events from before `now_ns` may still come, so only a copy is extended to that time. */
    g_autofree struct gct_series *shown = g_memdup2(series, sizeof *series);
    view->point_count = (unsigned)(gct_series_point_at(shown, view->now_ns) - shown->points) + 1;
    view->point_ns = shown->point_ns;
    for (unsigned i = 0; i < view->point_count; i++) {
        const struct gct_series_point *point = &shown->points[i];
        uint64_t start_ns = shown->first_ns + i * shown->point_ns;
        uint64_t length_ns = MIN(gct_time_between(start_ns, settled_ns), shown->point_ns);
        /* The first instants of a point say too little about its rate. */
        bool has_rate = view->allocated_bytes != GCT_LIVE_UNKNOWN && !point->lacks_allocations &&
                        length_ns >= FIRST_POINT_NS / 2;
        view->points[i] = (struct gct_live_point){
            point->peaks[GCT_LIVE_HEAP], point->peaks[GCT_LIVE_USED],
            point->peaks[GCT_LIVE_RESIDENT],
            has_rate
                ? gct_rounded((double)point->allocated_bytes * GCT_NS_PER_S / (double)length_ns)
                : GCT_LIVE_UNKNOWN,
            view->pause_count == GCT_LIVE_UNKNOWN ? GCT_LIVE_UNKNOWN : point->max_pause_ns};
    }
}
