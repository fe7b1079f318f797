/* Builds the tables from which the HTML report draws its timeline. */
#include "report/page/timeline.h"

#include "report/notice.h"
#include "report/pauses.h"

static void add_pauses(const gct_timeline *timeline, struct gct_result *result)
{
    struct gct_table *table =
        gct_add_pause_table(timeline->pauses, (struct gct_column){"pauses", "Pauses"}, result);
    for (guint i = 0; i < timeline->shown_pauses->len; i++)
        gct_add_pause_row(table, timeline->shown_pauses->pdata[i]);
    table->omitted = timeline->pauses->list->len - timeline->shown_pauses->len;
}

static void add_bins(const gct_timeline *timeline, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"allocated", "Allocated"},
                                                {"paused_ns", "Paused"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"bins", "Bins"},
                                                   columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < timeline->bin_count; i++) {
        const struct gct_timeline_bin *bin = &timeline->bins[i];
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, bin->allocated_bytes),
                                                     GCT_CELL(DURATION, u, bin->paused_ns)});
    }
}

static void add_reading(struct gct_table *table, struct gct_size_reading reading)
{
    gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(TIME, u, reading.time_ns),
                                                 GCT_CELL(BYTES, u, reading.bytes)});
}

static void add_gauge(const gct_timeline *timeline, enum gct_gauge gauge, struct gct_column name,
                      struct gct_result *result)
{
    static const struct gct_column columns[] = {{"time_ns", "Time"}, {"bytes", "Bytes"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < timeline->bin_count; i++) {
        const struct gct_bin_sizes *sizes = &timeline->bins[i].sizes[gauge];
        if (sizes->has_reading)
            add_reading(table, sizes->peak);
        if (sizes->has_reading && sizes->last.bytes != sizes->peak.bytes)
            add_reading(table, sizes->last);
    }
}

void gct_report_timeline(const gct_timeline *timeline, struct gct_result *result)
{
    if (timeline->bin_count == 0)
        return;
    struct gct_time_span period = timeline->pauses->period;
    gct_result_add_fact(result, "start_ns", NULL, GCT_CELL(TIME, u, period.first_ns));
    gct_result_add_fact(result, "end_ns", NULL, GCT_CELL(TIME, u, period.last_ns));
    add_pauses(timeline, result);
    add_bins(timeline, result);
    add_gauge(timeline, GCT_GAUGE_HEAP_SIZE, (struct gct_column){"heap_sizes", "Heap size"},
              result);
    add_gauge(timeline, GCT_GAUGE_LIVE_SIZE, (struct gct_column){"live_sizes", "Alive"}, result);
    gct_add_utilisation_table(timeline->utilisation,
                              (struct gct_column){"utilisation", "Utilisation"}, result);
    if (timeline->averages_allocation)
        GCT_ADD_NOTICE(result, AVERAGED_ALLOCATION_RATE);
}
