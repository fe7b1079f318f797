#include "analyze/page/timeline.h"

#include "analyze/profile/alloc_tally.h"
#include "analyze/utilisation.h"

#include <math.h>

#define MAX_BINS 4096U
#define MAX_PAUSES (2 * MAX_BINS)
#define LEAST_BIN_NS 1000000U /* the times of births are no better than this */
#define LEAST_WINDOW_NS 1000U
#define WINDOWS_PER_DECADE 10

struct reading {
    uint64_t time_ns;
    uint64_t bytes;
};

struct readings {
    bool any;
    struct reading peak;
    struct reading last;
};

enum gauge { HEAP_SIZE, LIVE_SIZE, GAUGES };
enum flow { ALLOCATED, PAUSED, FLOWS };

struct bin {
    uint64_t flows[FLOWS];
    struct readings gauges[GAUGES];
    bool shows_pause;
};

struct timeline {
    uint64_t start_ns;
    uint64_t end_ns;
    size_t count;
    double bins_per_ns;
    struct bin bins[MAX_BINS];
};

/* In bins from the start, with its fraction. */
static double place_of(const struct timeline *timeline, uint64_t time_ns)
{
    time_ns = CLAMP(time_ns, timeline->start_ns, timeline->end_ns);
    return (double)(time_ns - timeline->start_ns) * timeline->bins_per_ns;
}

static struct bin *bin_at(struct timeline *timeline, uint64_t time_ns)
{
    return &timeline->bins[MIN((size_t)place_of(timeline, time_ns), timeline->count - 1)];
}

/* Shares `amount` out evenly over a stretch of time, and loses nothing to rounding. */
static void spread(struct timeline *timeline, enum flow flow, uint64_t amount, uint64_t from_ns,
                   uint64_t to_ns)
{
    double from = place_of(timeline, from_ns);
    double length = place_of(timeline, to_ns) - from;
    struct bin *last = bin_at(timeline, MAX(from_ns, to_ns));
    uint64_t left = amount;
    for (struct bin *bin = bin_at(timeline, from_ns); bin <= last; bin++) {
        double index = (double)(bin - timeline->bins);
        double share = bin == last ? INFINITY : (index + 1 - MAX(index, from)) / length;
        double due = (double)amount * share;
        uint64_t part = due < (double)left ? (uint64_t)due : left;
        bin->flows[flow] = gct_capped_sum(bin->flows[flow], part);
        left -= part;
    }
}

static void read_gauge(struct timeline *timeline, enum gauge gauge, struct reading reading)
{
    reading.time_ns = CLAMP(reading.time_ns, timeline->start_ns, timeline->end_ns);
    struct readings *readings = &bin_at(timeline, reading.time_ns)->gauges[gauge];
    if (!readings->any || reading.bytes > readings->peak.bytes)
        readings->peak = reading;
    if (!readings->any || reading.time_ns >= readings->last.time_ns)
        readings->last = reading;
    readings->any = true;
}

/* The size from before the scope holds as it begins. */
static void read_heap_sizes(const struct gct_subject *subject, struct timeline *timeline)
{
    const struct gct_scope *scope = &subject->scope;
    gct_filter *filter = gct_kind_filter((enum gct_kind[]){GCT_EV_heap_size}, 1);
    gct_filter_set_entries(filter, 0, scope->last_entry);
    gct_filter_set_times(filter, 0, scope->last_ns);
    struct readings *first = &timeline->bins[0].gauges[HEAP_SIZE];
    struct gct_scan scan = gct_scan_begin(subject, filter);
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->entry < scope->first_entry || event->time_ns < scope->first_ns)
            first->any = false;
        read_gauge(timeline, HEAP_SIZE, (struct reading){event->time_ns, event->as.heap_size.size});
    }
    gct_scan_end(&scan);
}

static void read_live_sizes(const struct gct_table *snapshots, struct timeline *timeline)
{
    for (size_t row = 0; row < gct_table_row_count(snapshots); row++)
        if (gct_table_cell(snapshots, row, "flaw").type == GCT_CELL_NONE)
            read_gauge(timeline, LIVE_SIZE,
                       (struct reading){gct_table_cell(snapshots, row, "time_ns").value.u,
                                        gct_table_cell(snapshots, row, "bytes").value.u});
}

/* Births that have one time are taken together. SGen reads its clock only in pauses, so there they
 * belong to all the time until the next one. */
static void read_allocations(const struct gct_subject *subject, struct timeline *timeline)
{
    static const enum gct_kind kinds[] = {GCT_EV_alloc,          GCT_EV_alloc_pinned,
                                          GCT_EV_alloc_degraded, GCT_EV_alloc_sample,
                                          GCT_EV_level_change,   GCT_EV_world_stopping};
    bool lacks_ticks = gct_trace_is_sgens(subject);
    bool has_births = gct_trace_has_births(subject);
    bool is_scoped = !gct_scope_is_everything(&subject->scope);
    uint64_t level = gct_trace_first_level(subject);
    struct reading pending = {0};
    gct_filter *scope = gct_scope_filter(&subject->scope);
    struct gct_scan scan = gct_scan_begin(subject, gct_kind_filter(kinds, G_N_ELEMENTS(kinds)));
    for (const struct gct_event *event = NULL; (event = gct_scan_next(&scan));) {
        if (event->time_ns != pending.time_ns) {
            spread(timeline, ALLOCATED, pending.bytes, pending.time_ns,
                   lacks_ticks && pending.bytes > 0 ? event->time_ns : pending.time_ns);
            pending = (struct reading){event->time_ns, 0};
        }
        uint64_t bytes = 0;
        if (event->kind == GCT_EV_level_change)
            level = event->as.level_change.level;
        else if (event->kind == GCT_EV_alloc_sample)
            bytes = has_births && level == GCT_LEVEL_OBJECTS ? 0 : event->as.alloc_sample.weight;
        else if (event->kind != GCT_EV_world_stopping)
            bytes = event->as.alloc.size;
        if (!is_scoped || gct_filter_passes(scope, subject->reader, event))
            pending.bytes = gct_capped_sum(pending.bytes, bytes);
    }
    gct_scan_end(&scan);
    gct_filter_free(scope);
    /* Nothing says how long SGen ran after its last pause, so there is no rate to show. */
    if (!lacks_ticks)
        spread(timeline, ALLOCATED, pending.bytes, pending.time_ns, pending.time_ns);
}

/* `all` has the longest first, and so has the new table. */
static void add_pauses(struct timeline *timeline, const struct gct_table *all,
                       struct gct_result *result)
{
    size_t count = gct_table_row_count(all);
    size_t start = gct_table_column(all, "start_ns");
    size_t duration = gct_table_column(all, "duration_ns");
    bool *leads_bin = g_new0(bool, count);
    size_t spare = MAX_PAUSES;
    for (size_t row = 0; row < count; row++) {
        uint64_t start_ns = gct_table_row(all, row)[start].value.u;
        uint64_t duration_ns = gct_table_row(all, row)[duration].value.u;
        spread(timeline, PAUSED, duration_ns, start_ns, start_ns + duration_ns);
        struct bin *bin = bin_at(timeline, start_ns);
        leads_bin[row] = !bin->shows_pause;
        spare -= leads_bin[row];
        bin->shows_pause = true;
    }
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"pauses", "Pauses"},
                                                   all->columns, all->column_count);
    for (size_t row = 0; row < count; row++) {
        if (!leads_bin[row] && spare == 0)
            continue;
        spare -= !leads_bin[row];
        gct_table_add_row(table, gct_table_row(all, row));
    }
    table->omitted = count - gct_table_row_count(table);
    g_free(leads_bin);
}

static void add_bins(const struct timeline *timeline, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"allocated", "Allocated"},
                                                {"paused_ns", "Paused"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"bins", "Bins"},
                                                   columns, G_N_ELEMENTS(columns));
    for (const struct bin *bin = timeline->bins; bin < timeline->bins + timeline->count; bin++)
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, bin->flows[ALLOCATED]),
                                                     GCT_CELL(DURATION, u, bin->flows[PAUSED])});
}

static void add_reading(struct gct_table *table, struct reading reading)
{
    gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(TIME, u, reading.time_ns),
                                                 GCT_CELL(BYTES, u, reading.bytes)});
}

static void add_gauge(const struct timeline *timeline, enum gauge gauge, struct gct_column name,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"time_ns", "Time"}, {"bytes", "Bytes"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < timeline->count; i++) {
        const struct readings *readings = &timeline->bins[i].gauges[gauge];
        if (readings->any)
            add_reading(table, readings->peak);
        if (readings->any && readings->last.bytes != readings->peak.bytes)
            add_reading(table, readings->last);
    }
}

/* It is 0 up to the longest pause, so the windows begin only a decade below that. */
static void add_utilisation(const struct gct_pause_list *list, uint64_t longest_ns,
                            struct gct_result *result)
{
    static const struct gct_column columns[] = {{"window_ns", "Window"},
                                                {"utilisation", "Left to the program"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"utilisation", "Utilisation"}, columns, G_N_ELEMENTS(columns));
    uint64_t span_ns = list->end_ns - list->start_ns;
    int first_decade = (int)log10((double)MAX(longest_ns / 10, LEAST_WINDOW_NS));
    uint64_t window_ns = 0;
    for (int step = first_decade * WINDOWS_PER_DECADE; list->pauses->len > 0 && window_ns < span_ns;
         step++) {
        double wanted_ns = round(pow(10, (double)step / WINDOWS_PER_DECADE));
        window_ns = wanted_ns < (double)span_ns ? (uint64_t)wanted_ns : span_ns;
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(DURATION, u, window_ns),
                                GCT_CELL(FRACTION, f, gct_minimum_utilisation(list, window_ns))});
    }
}

static void fill(const struct gct_subject *subject, const struct gct_pause_list *list,
                 const struct gct_page *page)
{
    uint64_t span_ns = list->end_ns - list->start_ns;
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->start_ns = list->start_ns;
    timeline->end_ns = list->end_ns;
    timeline->count = (size_t)CLAMP(span_ns / LEAST_BIN_NS, 1, MAX_BINS);
    timeline->bins_per_ns = (double)timeline->count / (double)span_ns;
    if (gct_trace_has(subject, GCT_EV_heap_size))
        read_heap_sizes(subject, timeline);
    if (gct_page_fact(page, GCT_PAGE_REPORT, "allocated_bytes").value.u > 0)
        read_allocations(subject, timeline);
    read_live_sizes(gct_result_table(page->parts[GCT_PAGE_REPORT], "snapshots"), timeline);

    struct gct_result *result = page->parts[GCT_PAGE_TIMELINE];
    gct_result_add_fact(result, "start_ns", NULL, GCT_CELL(TIME, u, list->start_ns));
    gct_result_add_fact(result, "end_ns", NULL, GCT_CELL(TIME, u, list->end_ns));
    add_pauses(timeline, gct_result_table(page->parts[GCT_PAGE_PAUSES], "rows"), result);
    add_bins(timeline, result);
    add_gauge(timeline, HEAP_SIZE, (struct gct_column){"heap_sizes", "Heap size"}, result);
    add_gauge(timeline, LIVE_SIZE, (struct gct_column){"live_sizes", "Alive"}, result);
    add_utilisation(list, gct_page_fact(page, GCT_PAGE_PAUSES, "max_ns").value.u, result);
    if (gct_trace_is_sgens(subject) && gct_trace_has_births(subject))
        gct_result_add_notice(result, "SGen reads its clock only in pauses, so the allocation rate "
                                      "is an average from one pause to the next");
    g_free(timeline);
}

void gct_add_timeline(const struct gct_subject *subject, const struct gct_page *page)
{
    struct gct_pause_list list = gct_find_pauses(subject);
    if (gct_trace_has_clock(subject) && !list.clock_goes_back && list.end_ns > list.start_ns)
        fill(subject, &list, page);
    g_array_unref(list.pauses);
}
