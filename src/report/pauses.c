/* Builds what `pauses` shows: a row for each pause, a summary, and tables of statistics.
 *
 * Each statistic comes twice: for all pauses, and under a key that begins with "program_" without
 * the recorder's time. People are shown the second. */
#include "report/pauses.h"

#include "report/notice.h"
#include "report/pause_explanations.h"

/* Makes room for the cause and the site. Other tables show the columns that give way. */
static void narrow_rows(const gct_pauses *pauses, struct gct_table *table)
{
    gct_table_hide_column(table, "heap_before_bytes");
    gct_table_hide_column(table, "heap_after_bytes");
    if (!gct_has_causes(pauses))
        return;
    gct_table_hide_column(table, "stop_ns");
    gct_table_hide_column(table, "generation");
    bool has_waits = false;
    for (guint i = 0; i < pauses->list->len; i++)
        has_waits |= gct_pause_at(pauses->list, i)->recorder_wait_ns >
                     gct_pause_at(pauses->list, i)->snapshot_ns;
    if (!has_waits)
        gct_table_hide_column(table, "recorder_wait_ns");
}

static void add_listed_row(struct gct_table *table, size_t index, const void *state)
{
    const gct_pauses *pauses = state;
    gct_add_pause_row_with_stack(table, pauses->names, gct_pause_at(pauses->list, index));
}

static void add_rows(const gct_pauses *pauses, struct gct_pause_report_options options,
                     struct gct_result *result)
{
    struct gct_table *table =
        gct_add_full_pause_table(pauses, (struct gct_column){"rows", "Pauses"}, result);
    table->worst_key = "duration_ns";
    if (options.is_narrow)
        narrow_rows(pauses, table);
    size_t count = pauses->list->len;
    if (count > options.most_rows) {
        for (size_t i = 0; i < options.most_rows; i++)
            gct_add_pause_row_with_stack(table, pauses->names,
                                         pauses->statistics.longest_first->pdata[i]);
        table->omitted = count - options.most_rows;
    } else if (options.defers_rows) {
        gct_table_defer_rows(table, count, add_listed_row, pauses);
    } else {
        for (size_t i = 0; i < count; i++)
            add_listed_row(table, i, pauses);
    }
}

static bool has_recorder_time(const gct_pauses *pauses)
{
    return pauses->recorder_ns > 0 || pauses->recorder_pauses > 0;
}

/* An empty cell is null in JSON, so a reader can tell "unknown" from 0. */
static struct gct_cell cell_if(bool is_known, struct gct_cell cell)
{
    return is_known ? cell : GCT_NO_CELL;
}

bool gct_has_pause_count(const gct_pauses *pauses)
{
    const struct gct_completeness *completeness = &pauses->completeness;
    bool may_hide_pauses =
        completeness->is_cut || (completeness->is_damaged && completeness->damage_may_hide_events);
    return pauses->are_known && (pauses->list->len > 0 || !may_hide_pauses);
}

static void add_program_summary(const gct_pauses *pauses, struct gct_result *result)
{
    const struct gct_durations *own = &pauses->program.durations;
    bool known = gct_has_pause_count(pauses);
    bool any = own->count > 0;
    bool is_shown = has_recorder_time(pauses);
    double share = 0;
    bool has_share = known && gct_program_paused_share(pauses, &share);

    gct_result_add_fact(result, "program_pauses", NULL,
                        cell_if(known, GCT_CELL(COUNT, u, own->count)));
    gct_result_add_fact(result, "program_total_ns", is_shown ? "Paused without the recorder" : NULL,
                        cell_if(known, GCT_CELL(DURATION, u, own->total_ns)));
    gct_result_add_fact(result, "program_fraction", is_shown ? "Share without the recorder" : NULL,
                        cell_if(has_share, GCT_CELL(FRACTION, f, share)));
    gct_result_add_fact(result, "program_p50_ns", NULL,
                        cell_if(any, GCT_CELL(DURATION, u, own->p50_ns)));
    gct_result_add_fact(result, "program_p90_ns", NULL,
                        cell_if(any, GCT_CELL(DURATION, u, own->p90_ns)));
    gct_result_add_fact(result, "program_p99_ns", NULL,
                        cell_if(any, GCT_CELL(DURATION, u, own->p99_ns)));
    gct_result_add_fact(result, "program_max_ns", is_shown ? "Longest without the recorder" : NULL,
                        cell_if(any, GCT_CELL(DURATION, u, own->max_ns)));
}

/* A fact without a label is left out of the text output, which keeps that short. */
static void add_summary(const gct_pauses *pauses, struct gct_result *result)
{
    const struct gct_pause_statistics *statistics = &pauses->statistics;
    const struct gct_durations *all = &statistics->durations;
    bool known = gct_has_pause_count(pauses);
    bool any = all->count > 0;
    double share = 0;
    bool has_share = known && gct_paused_share(pauses, &share);

    gct_result_add_fact(result, "pauses", "Pauses", cell_if(known, GCT_CELL(COUNT, u, all->count)));
    gct_result_add_fact(result, "recorder_pauses",
                        pauses->recorder_pauses ? "Of them the recorder's" : NULL,
                        cell_if(known, GCT_CELL(COUNT, u, pauses->recorder_pauses)));
    gct_result_add_fact(result, "total_ns", "Paused for",
                        cell_if(known, GCT_CELL(DURATION, u, all->total_ns)));
    gct_result_add_fact(result, "recorder_ns",
                        pauses->recorder_pauses ? "Of that the recorder's" : NULL,
                        cell_if(known, GCT_CELL(DURATION, u, pauses->recorder_ns)));
    gct_result_add_fact(result, "snapshot_ns",
                        statistics->snapshot_ns ? "Of that for snapshots" : NULL,
                        cell_if(known, GCT_CELL(DURATION, u, statistics->snapshot_ns)));
    gct_result_add_fact(result, "span_ns", "Out of",
                        cell_if(known && !pauses->clock_goes_back,
                                GCT_CELL(DURATION, u, gct_length_of(pauses->period))));
    gct_result_add_fact(result, "paused_fraction", "Paused share",
                        cell_if(has_share, GCT_CELL(FRACTION, f, share)));
    gct_result_add_fact(result, "p50_ns", NULL, cell_if(any, GCT_CELL(DURATION, u, all->p50_ns)));
    gct_result_add_fact(result, "p90_ns", NULL, cell_if(any, GCT_CELL(DURATION, u, all->p90_ns)));
    gct_result_add_fact(result, "p99_ns", NULL, cell_if(any, GCT_CELL(DURATION, u, all->p99_ns)));
    gct_result_add_fact(result, "max_ns", "Longest",
                        cell_if(any, GCT_CELL(DURATION, u, all->max_ns)));
    add_program_summary(pauses, result);
    gct_result_add_fact(result, "max_stop_ns", "Longest time to stop",
                        gct_stop_time_cell(statistics->max_stop_ns));
    gct_result_add_fact(result, "collections", "Collections",
                        cell_if(pauses->collections > 0 || known || !pauses->are_known,
                                GCT_CELL(COUNT, u, pauses->collections)));
    gct_result_add_fact(result, "concurrent_collections",
                        pauses->concurrent_collections ? "Of them concurrent" : NULL,
                        GCT_CELL(COUNT, u, pauses->concurrent_collections));
    gct_result_add_fact(result, "recorder_waits", pauses->recorder_waits ? "Recorder waits" : NULL,
                        GCT_CELL(COUNT, u, pauses->recorder_waits));
    gct_result_add_fact(result, "recorder_wait_ns", pauses->recorder_waits ? "Waited for" : NULL,
                        GCT_CELL(DURATION, u, pauses->recorder_wait_ns));
    gct_result_add_fact(result, "incomplete", NULL,
                        GCT_CELL(COUNT, u, pauses->missing_ends + pauses->ends_in_pause));
}

static void add_histogram(const GArray *buckets, struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"from_ns", "From"}, {"below_ns", "Below"}, {"count", "Pauses"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->bar_key = "count";
    for (guint i = 0; i < buckets->len; i++) {
        const struct gct_pause_bucket *bucket = &g_array_index(buckets, struct gct_pause_bucket, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, bucket->from_ns),
                                                     GCT_CELL(DURATION, u, bucket->below_ns),
                                                     GCT_CELL(COUNT, u, bucket->count)});
    }
}

static struct gct_table *add_generation_table(const GArray *groups, struct gct_column name,
                                              struct gct_result *result)
{
    static const struct gct_column columns[] = {{"generation", "Generation"},
                                                {"count", "Pauses"},
                                                {"total_ns", "Total"},
                                                {"p50_ns", "p50"},
                                                {"p90_ns", "p90"},
                                                {"p99_ns", "p99"},
                                                {"max_ns", "Max"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < groups->len; i++) {
        const struct gct_generation_durations *group =
            &g_array_index(groups, struct gct_generation_durations, i);
        const struct gct_durations *durations = &group->durations;
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(INT, i, group->generation),
                                                     GCT_CELL(COUNT, u, durations->count),
                                                     GCT_CELL(DURATION, u, durations->total_ns),
                                                     GCT_CELL(DURATION, u, durations->p50_ns),
                                                     GCT_CELL(DURATION, u, durations->p90_ns),
                                                     GCT_CELL(DURATION, u, durations->p99_ns),
                                                     GCT_CELL(DURATION, u, durations->max_ns)});
    }
    return table;
}

struct gct_table *gct_add_generation_tables(const gct_pauses *pauses, const char *label,
                                            struct gct_result *result)
{
    add_generation_table(pauses->statistics.generations, (struct gct_column){"generations", NULL},
                         result);
    return add_generation_table(pauses->program.generations,
                                (struct gct_column){"program_generations", label}, result);
}

void gct_add_utilisation_table(const GArray *points, struct gct_column name,
                               struct gct_result *result)
{
    static const struct gct_column columns[] = {{"window_ns", "Window"},
                                                {"utilisation", "Left to the program"}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < points->len; i++) {
        struct gct_utilisation point = g_array_index(points, struct gct_utilisation, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, point.window_ns),
                                                     GCT_CELL(FRACTION, f, point.share)});
    }
}

/* The words of these notices are in notices/pauses.def. */
void gct_add_pause_notices(const struct gct_context *context, const gct_pauses *pauses,
                           struct gct_result *result)
{
    if (pauses->ends_in_pause)
        GCT_ADD_NOTICE(result, ENDS_IN_PAUSE, GCT_CELL(ID, u, pauses->unfinished_entry));
    if (pauses->missing_ends > 0)
        GCT_ADD_NOTICE(result, PAUSE_ENDS_MISSING, GCT_CELL(COUNT, u, pauses->missing_ends));
    if (context->scope.thread_count > 0)
        GCT_ADD_NOTICE(result, PAUSES_OF_THREAD);
    if (pauses->clock_goes_back)
        GCT_ADD_NOTICE(result, CLOCK_GOES_BACK);
    if (!pauses->are_known)
        GCT_ADD_NOTICE(result, PAUSES_UNKNOWN);
}

static void add_distributions(const gct_pauses *pauses, struct gct_result *result)
{
#define TITLE(title) (has_recorder_time(pauses) ? title ", without the recorder's time" : (title))
    add_histogram(pauses->statistics.histogram, (struct gct_column){"histogram", NULL}, result);
    add_histogram(pauses->program.histogram,
                  (struct gct_column){"program_histogram", TITLE("Histogram")}, result);
    gct_add_generation_tables(pauses, TITLE("By generation"), result);
    gct_add_utilisation_table(pauses->statistics.utilisation, (struct gct_column){"mmu", NULL},
                              result);
    gct_add_utilisation_table(
        pauses->program.utilisation,
        (struct gct_column){"program_mmu", TITLE("Minimum mutator utilisation")}, result);
#undef TITLE
}

void gct_report_pauses(const struct gct_context *context, const gct_pauses *pauses,
                       struct gct_pause_report_options options, struct gct_result *result)
{
    add_rows(pauses, options, result);
    add_summary(pauses, result);
    gct_add_pause_notices(context, pauses, result);
    if (pauses->are_known && !gct_has_pause_count(pauses))
        GCT_ADD_NOTICE(result, NO_PAUSE_READABLE);
    if (options.is_narrow)
        gct_add_longest_pauses_in_full(context, pauses, result);
    if (options.survivors)
        gct_add_minor_survivors(options.survivors, result);
    gct_explain_pauses(pauses, options.is_narrow, result);
    add_distributions(pauses, result);
}
