/* The `pauses` analysis: a row for each pause, and statistics over all of them. */
#include "analyze/pauses.h"

#include "analyze/utilisation.h"

#include <inttypes.h>

#define NS_PER_US 1000U
#define NS_PER_MS 1000000U

static const struct gct_pause *pause_at(const GArray *pauses, size_t index)
{
    return &g_array_index(pauses, struct gct_pause, index);
}

static char *describe_work(unsigned work)
{
    static const char *const words[] = {"minor",
                                        "major",
                                        "concurrent start",
                                        "concurrent update",
                                        "concurrent finish",
                                        "concurrent update or finish"};
    GString *text = g_string_new(work ? "" : "no collection");
    for (unsigned bit = 0; bit < G_N_ELEMENTS(words); bit++)
        if (work & 1U << bit)
            g_string_append_printf(text, "%s%s", text->len ? " + " : "", words[bit]);
    return g_string_free(text, FALSE);
}

static uint64_t total_in_snapshots(const GArray *pauses)
{
    uint64_t total_ns = 0;
    for (guint i = 0; i < pauses->len; i++)
        total_ns += pause_at(pauses, i)->snapshot_ns;
    return total_ns;
}

static void add_rows(const GArray *pauses, struct gct_result *result)
{
#define COLUMNS(snapshot_label)                                                 \
    {                                                                           \
        {"entry", "Entry"}, {"start_ns", "Start"}, {"duration_ns", "Duration"}, \
            {"stop_ns", "To stop"}, {"recorder_wait_ns", "Recorder"},           \
            {"snapshot_ns", snapshot_label}, {"generation", "Generation"},      \
        {                                                                       \
            "work", "Work"                                                      \
        }                                                                       \
    }
    static const struct gct_column with_snapshots[] = COLUMNS("Snapshot");
    static const struct gct_column without_snapshots[] = COLUMNS(NULL);
#undef COLUMNS
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"rows", "Pauses"},
                             total_in_snapshots(pauses) > 0 ? with_snapshots : without_snapshots,
                             G_N_ELEMENTS(with_snapshots));
    table->worst_key = "duration_ns";
    for (guint i = 0; i < pauses->len; i++) {
        const struct gct_pause *pause = pause_at(pauses, i);
        g_autofree char *work = describe_work(pause->work);
        bool stop_known = pause->stop_ns != GCT_UNKNOWN_DURATION;
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(ID, u, pause->entry), GCT_CELL(TIME, u, pause->start_ns),
                                GCT_CELL(DURATION, u, pause->duration_ns),
                                stop_known ? GCT_CELL(DURATION, u, pause->stop_ns) : GCT_NO_CELL,
                                GCT_CELL(DURATION, u, pause->recorder_wait_ns),
                                GCT_CELL(DURATION, u, pause->snapshot_ns),
                                GCT_CELL(INT, i, pause->generation), gct_text_cell(work)});
    }
}

static int compare_durations(const void *left, const void *right)
{
    const struct gct_pause *a = left;
    const struct gct_pause *b = right;
    return (a->duration_ns > b->duration_ns) - (a->duration_ns < b->duration_ns);
}

static int compare_generations(const void *left, const void *right)
{
    const struct gct_pause *a = left;
    const struct gct_pause *b = right;
    return (a->generation > b->generation) - (a->generation < b->generation);
}

/* By nearest rank, so that it is always the length of a real pause. */
static struct gct_cell percentile(const struct gct_pause *sorted, size_t count, size_t percent)
{
    if (count == 0)
        return GCT_NO_CELL;
    return GCT_CELL(DURATION, u, sorted[(count * percent + 99) / 100 - 1].duration_ns);
}

static uint64_t total_duration(const struct gct_pause *pauses, size_t count)
{
    uint64_t total_ns = 0;
    for (size_t i = 0; i < count; i++)
        total_ns += pauses[i].duration_ns;
    return total_ns;
}

static void add_summary(const struct gct_pause_list *list, const GArray *by_duration, bool known,
                        struct gct_result *result)
{
    const struct gct_pause *sorted = (const void *)by_duration->data;
    size_t count = by_duration->len;
    uint64_t total_ns = total_duration(sorted, count);
    uint64_t span_ns = list->clock_goes_back ? 0 : list->end_ns - list->start_ns;
    struct gct_cell longest_stop = GCT_NO_CELL;
    for (size_t i = 0; i < count; i++)
        if (sorted[i].stop_ns != GCT_UNKNOWN_DURATION && sorted[i].stop_ns >= longest_stop.value.u)
            longest_stop = GCT_CELL(DURATION, u, sorted[i].stop_ns);

    gct_result_add_fact(result, "pauses", "Pauses",
                        known ? GCT_CELL(COUNT, u, count) : GCT_NO_CELL);
    gct_result_add_fact(result, "total_ns", "Paused for",
                        known ? GCT_CELL(DURATION, u, total_ns) : GCT_NO_CELL);
    uint64_t snapshot_ns = total_in_snapshots(by_duration);
    gct_result_add_fact(result, "snapshot_ns", snapshot_ns ? "Of that for snapshots" : NULL,
                        known ? GCT_CELL(DURATION, u, snapshot_ns) : GCT_NO_CELL);
    gct_result_add_fact(result, "span_ns", "Out of",
                        known && !list->clock_goes_back ? GCT_CELL(DURATION, u, span_ns)
                                                        : GCT_NO_CELL);
    gct_result_add_fact(result, "paused_fraction", "Paused share",
                        known && span_ns ? GCT_CELL(FRACTION, f, (double)total_ns / (double)span_ns)
                                         : GCT_NO_CELL);
    gct_result_add_fact(result, "p50_ns", NULL, percentile(sorted, count, 50));
    gct_result_add_fact(result, "p90_ns", NULL, percentile(sorted, count, 90));
    gct_result_add_fact(result, "p99_ns", NULL, percentile(sorted, count, 99));
    gct_result_add_fact(result, "max_ns", "Longest", percentile(sorted, count, 100));
    gct_result_add_fact(result, "max_stop_ns", "Longest time to stop", longest_stop);
    gct_result_add_fact(result, "collections", "Collections",
                        GCT_CELL(COUNT, u, list->collections));
    gct_result_add_fact(result, "concurrent_collections",
                        list->concurrent_collections ? "Of them concurrent" : NULL,
                        GCT_CELL(COUNT, u, list->concurrent_collections));
    gct_result_add_fact(result, "recorder_waits", list->recorder_waits ? "Recorder waits" : NULL,
                        GCT_CELL(COUNT, u, list->recorder_waits));
    gct_result_add_fact(result, "recorder_wait_ns", list->recorder_waits ? "Waited for" : NULL,
                        GCT_CELL(DURATION, u, list->recorder_wait_ns));
    gct_result_add_fact(result, "incomplete", NULL,
                        GCT_CELL(COUNT, u, list->incomplete + list->ends_in_pause));
}

/* Sorts its argument by generation, which keeps each one sorted by duration. */
static void add_generations(GArray *by_duration, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"generation", "Generation"},
                                                {"count", "Pauses"},
                                                {"total_ns", "Total"},
                                                {"p50_ns", "p50"},
                                                {"p90_ns", "p90"},
                                                {"p99_ns", "p99"},
                                                {"max_ns", "Max"}};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"generations", "By generation"}, columns,
                             G_N_ELEMENTS(columns));
    g_array_sort(by_duration, compare_generations);
    for (size_t first = 0, count = 0; first < by_duration->len; first += count) {
        const struct gct_pause *group = pause_at(by_duration, first);
        for (count = 1;
             first + count < by_duration->len && group[count].generation == group->generation;)
            count++;
        gct_table_add_row(table, (struct gct_cell[]){
                                     GCT_CELL(INT, i, group->generation), GCT_CELL(COUNT, u, count),
                                     GCT_CELL(DURATION, u, total_duration(group, count)),
                                     percentile(group, count, 50), percentile(group, count, 90),
                                     percentile(group, count, 99), percentile(group, count, 100)});
    }
}

/* 1, 2, 5, 10, 20, 50, and so on. */
static uint64_t next_round_number(uint64_t number)
{
    uint64_t leading = number;
    while (leading >= 10)
        leading /= 10;
    if (number > UINT64_MAX / 3)
        return UINT64_MAX;
    return leading == 2 ? number / 2 * 5 : number * 2;
}

static void add_histogram(const GArray *by_duration, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"from_ns", "From"}, {"below_ns", "Below"}, {"count", "Pauses"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"histogram", "Histogram"}, columns, G_N_ELEMENTS(columns));
    table->bar_key = "count";
    uint64_t from_ns = 0;
    uint64_t below_ns = NS_PER_US;
    for (size_t next = 0; next < by_duration->len;) {
        size_t first = next;
        while (next < by_duration->len &&
               (pause_at(by_duration, next)->duration_ns < below_ns || below_ns == UINT64_MAX))
            next++;
        if (next > 0)
            gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, from_ns),
                                                         GCT_CELL(DURATION, u, below_ns),
                                                         GCT_CELL(COUNT, u, next - first)});
        from_ns = below_ns;
        below_ns = next_round_number(below_ns);
    }
}

static void add_utilisation(const struct gct_pause_list *list, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"window_ns", "Window"},
                                                {"utilisation", "Left to the program"}};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"mmu", "Minimum mutator utilisation"},
                             columns, G_N_ELEMENTS(columns));
    uint64_t span_ns = list->clock_goes_back ? 0 : list->end_ns - list->start_ns;
    for (uint64_t window_ns = NS_PER_MS; list->pauses->len > 0 && window_ns <= span_ns;
         window_ns *= 10) {
        gct_table_add_row(
            table,
            (struct gct_cell[]){GCT_CELL(DURATION, u, window_ns),
                                GCT_CELL(FRACTION, f, gct_minimum_utilisation(list, window_ns))});
        if (window_ns > UINT64_MAX / 10)
            break;
    }
}

static void add_notices(const struct gct_subject *subject, const struct gct_pause_list *list,
                        bool known, struct gct_result *result)
{
    if (list->ends_in_pause)
        gct_result_add_notice(result,
                              "the trace ends inside the pause that began at entry %" PRIu64
                              ", which is not counted",
                              list->open_pause_entry);
    if (list->incomplete > 0)
        gct_result_add_notice(result, "%" PRIu64 " %s not counted", list->incomplete,
                              list->incomplete == 1 ? "pause has no end in the trace, and is"
                                                    : "pauses have no end in the trace, and are");
    if (subject->scope.threads->len > 0)
        gct_result_add_notice(result, "--thread keeps the pauses that a thread began; "
                                      "the others stopped it too, and are not counted");
    if (list->clock_goes_back)
        gct_result_add_notice(result, "the clock goes back, as in traces that were joined; so "
                                      "there is no paused share or utilisation");
    if (!known)
        gct_result_add_notice(result, "the collector logs collections but no world_stopping and "
                                      "world_restarted, so its pauses are unknown");
}

void gct_analyze_pauses(const struct gct_subject *subject, struct gct_result *result)
{
    struct gct_pause_list list = gct_find_pauses(subject);
    g_autoptr(GArray) pauses = list.pauses;
    g_autoptr(GArray) by_duration = g_array_new(FALSE, FALSE, sizeof(struct gct_pause));
    g_array_append_vals(by_duration, pauses->data, pauses->len);
    g_array_sort(by_duration, compare_durations);

    bool known = gct_trace_has_clock(subject) &&
                 (list.collections == 0 || gct_trace_has(subject, GCT_EV_world_stopping));
    add_rows(pauses, result);
    add_summary(&list, by_duration, known, result);
    add_histogram(by_duration, result);
    add_generations(by_duration, result);
    add_utilisation(&list, result);
    add_notices(subject, &list, known, result);
}
