/* Builds the tables from which the HTML report draws its timeline. */
#include "report/page/timeline.h"

#include "analyze/pauses/phases.h"
#include "report/cell_text.h"
#include "report/notice.h"
#include "report/pauses.h"

#include <string.h>

/* The page has this much room for the sites and the phases of pauses. The longest come first. */
#define ROOM_FOR_TEXTS ((size_t)150 * 1000)
/* The size of the heap has a reading in each bin. The other gauges have this many at most. */
#define MAX_READINGS 1024U

/* The bits that tell script/pause_lane.js which sizes of a pause are estimates. */
enum { ESTIMATED_BEFORE = 1, ESTIMATED_AFTER = 2, ESTIMATED_SURVIVED = 4 };

static GString *word_phases(const struct gct_pause *pause)
{
    g_autoptr(GArray) phases = gct_phases_of(pause);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < phases->len; i++) {
        const struct gct_phase *phase = &g_array_index(phases, struct gct_phase, i);
        g_string_append_printf(text, "%s%s ", i > 0 ? ", " : "", gct_describe_phase(phase));
        gct_append_readable(text, GCT_CELL(DURATION, u, phase->duration_ns));
    }
    return text;
}

/* Returns the room that the note has taken. */
static size_t add_note(struct gct_table *notes, const struct gct_pause *pause, bool has_room)
{
    uint64_t recorder_ns = pause->duration_ns - gct_unrecorded_ns(pause);
    const struct gct_pause_details *details = gct_details_of(pause);
    unsigned estimates =
        (details->is_before_estimated ? ESTIMATED_BEFORE : 0) |
        (details->is_after_estimated ? ESTIMATED_AFTER : 0) |
        (details->survival_source == GCT_SURVIVAL_ESTIMATED ? ESTIMATED_SURVIVED : 0);
    g_autoptr(GString) phases = has_room ? word_phases(pause) : g_string_new(NULL);
    if (recorder_ns > 0 || estimates > 0 || phases->len > 0)
        gct_table_add_row(notes,
                          (struct gct_cell[]){GCT_CELL(ID, u, pause->entry),
                                              GCT_CELL(DURATION, u, recorder_ns),
                                              GCT_CELL(COUNT, u, estimates),
                                              gct_text_cell(phases->len ? phases->str : NULL)});
    return phases->len;
}

static void add_pauses(const gct_timeline *timeline, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", NULL}, {"recorder_ns", NULL}, {"estimates", NULL}, {"phases", NULL}};
    struct gct_table *table =
        gct_add_pause_table(timeline->pauses, (struct gct_column){"pauses", "Pauses"}, result);
    struct gct_table *notes = gct_result_add_table(result, (struct gct_column){"pause_notes", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    size_t used = 0;
    uint64_t explained = 0;
    for (guint i = 0; i < timeline->shown_pauses->len; i++) {
        struct gct_pause pause = *(const struct gct_pause *)timeline->shown_pauses->pdata[i];
        bool has_room = used < ROOM_FOR_TEXTS;
        explained += has_room;
        /* The page stores each text once, so only a new site takes room. */
        if (has_room && pause.site && g_hash_table_add(sites, (void *)pause.site))
            used += strlen(pause.site->text);
        if (!g_hash_table_contains(sites, pause.site))
            pause.site = NULL;
        gct_add_pause_row(table, &pause);
        used += add_note(notes, &pause, has_room);
    }
    table->omitted = timeline->pauses->list->len - timeline->shown_pauses->len;
    gct_result_add_fact(result, "explained_pauses", NULL, GCT_CELL(COUNT, u, explained));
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

/* Adds a row for each run of bins that may lack events. */
static void add_gaps(const gct_timeline *timeline, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"first_bin", NULL}, {"end_bin", NULL}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"gaps", NULL},
                                                   columns, G_N_ELEMENTS(columns));
    for (size_t first = 0, end = 0; first < timeline->bin_count; first = end + 1) {
        for (end = first; end < timeline->bin_count && timeline->bins[end].may_lack_events;)
            end++;
        if (end > first)
            gct_table_add_row(
                table, (struct gct_cell[]){GCT_CELL(COUNT, u, first), GCT_CELL(COUNT, u, end)});
    }
}

static void add_reading(struct gct_table *table, struct gct_size_reading reading)
{
    gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(TIME, u, reading.time_ns),
                                                 GCT_CELL(BYTES, u, reading.bytes)});
}

static struct gct_bin_sizes join_bins(const gct_timeline *timeline, enum gct_gauge gauge,
                                      size_t first, size_t count)
{
    struct gct_bin_sizes joined = {0};
    for (size_t i = first; i < MIN(first + count, timeline->bin_count); i++) {
        const struct gct_bin_sizes *sizes = &timeline->bins[i].sizes[gauge];
        if (!sizes->has_reading)
            continue;
        if (!joined.has_reading || sizes->peak.bytes > joined.peak.bytes)
            joined.peak = sizes->peak;
        joined.last = sizes->last;
        joined.has_reading = true;
    }
    return joined;
}

static size_t bins_to_join(const gct_timeline *timeline, enum gct_gauge gauge)
{
    size_t readings = 0;
    for (size_t i = 0; i < timeline->bin_count; i++)
        readings += timeline->bins[i].sizes[gauge].has_reading ? 2 : 0;
    bool fits = gauge == GCT_GAUGE_HEAP_SIZE || readings <= MAX_READINGS;
    return fits ? 1 : (2 * timeline->bin_count + MAX_READINGS - 1) / MAX_READINGS;
}

static void add_gauge(const gct_timeline *timeline, enum gct_gauge gauge, struct gct_result *result)
{
    static const char *const keys[GCT_GAUGES] = {[GCT_GAUGE_HEAP_SIZE] = "heap_sizes",
                                                 [GCT_GAUGE_LIVE_SIZE] = "live_sizes",
                                                 [GCT_GAUGE_SURVIVING_SIZE] = "surviving_sizes",
                                                 [GCT_GAUGE_ESTIMATED_LIVE_SIZE] =
                                                     "estimated_live_sizes",
                                                 [GCT_GAUGE_USED_SIZE] = "used_sizes",
                                                 [GCT_GAUGE_RESIDENT_SIZE] = "resident_sizes"};
    static const struct gct_column columns[] = {{"time_ns", "Time"}, {"bytes", "Bytes"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){keys[gauge], NULL},
                                                   columns, G_N_ELEMENTS(columns));
    size_t step = bins_to_join(timeline, gauge);
    for (size_t i = 0; i < timeline->bin_count; i += step) {
        struct gct_bin_sizes sizes = join_bins(timeline, gauge, i, step);
        if (sizes.has_reading)
            add_reading(table, sizes.peak);
        if (sizes.has_reading && sizes.last.bytes != sizes.peak.bytes)
            add_reading(table, sizes.last);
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
    add_gaps(timeline, result);
    for (enum gct_gauge gauge = 0; gauge < GCT_GAUGES; gauge++)
        add_gauge(timeline, gauge, result);
    gct_result_add_fact(result, "used_is_estimated", NULL,
                        GCT_CELL(BOOL, u, !timeline->reports_used_size));
    gct_add_utilisation_table(timeline->program_utilisation,
                              (struct gct_column){"program_utilisation", NULL}, result);
    gct_add_utilisation_table(timeline->utilisation,
                              (struct gct_column){"utilisation", "Utilisation"}, result);
    if (timeline->averages_allocation)
        GCT_ADD_NOTICE(result, AVERAGED_ALLOCATION_RATE);
}
