/* Builds what `pauses` shows: a row for each pause, a summary, and tables of statistics.
 *
 * Each statistic comes twice: for all pauses, and under a key that begins with "program_" without
 * the recorder's time. People are shown the second. */
#include "report/pauses.h"

#include "report/notice.h"
#include "report/pause_explanations.h"

/* Makes room for the cause and the site. Other tables show the columns that give way. */
static void narrow_rows(const struct gct_pause_totals *totals, struct gct_table *table)
{
    gct_table_hide_column(table, "heap_before_bytes");
    gct_table_hide_column(table, "heap_after_bytes");
    if (!totals->has_causes)
        return;
    gct_table_hide_column(table, "stop_ns");
    gct_table_hide_column(table, "generation");
    if (!totals->has_waits_beyond_snapshots)
        gct_table_hide_column(table, "recorder_wait_ns");
}

struct gct_table *gct_add_listed_pause_table(const struct gct_pause_totals *totals, bool is_narrow,
                                             struct gct_result *result)
{
    struct gct_table *table = gct_add_full_pause_table(
        totals->snapshot_ns > 0, (struct gct_column){"rows", "Pauses"}, result);
    table->worst_key = "duration_ns";
    if (is_narrow)
        narrow_rows(totals, table);
    return table;
}

static void add_listed_row(struct gct_table *table, size_t index, const void *state)
{
    const gct_pauses *pauses = state;
    gct_add_pause_row_with_stack(table, pauses->names, gct_pause_at(pauses->list, index));
}

static void add_rows(const gct_pauses *pauses, const struct gct_pause_totals *totals,
                     struct gct_pause_report_options options, struct gct_result *result)
{
    struct gct_table *table = gct_add_listed_pause_table(totals, options.is_narrow, result);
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

static struct gct_table *add_generation_tables(const struct gct_pause_statistics *all,
                                               const struct gct_pause_statistics *program,
                                               const char *label, struct gct_result *result)
{
    add_generation_table(all->generations, (struct gct_column){"generations", NULL}, result);
    return add_generation_table(program->generations,
                                (struct gct_column){"program_generations", label}, result);
}

struct gct_table *gct_add_generation_tables(const gct_pauses *pauses, const char *label,
                                            struct gct_result *result)
{
    return add_generation_tables(&pauses->statistics, &pauses->program, label, result);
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

void gct_add_pause_distributions(struct gct_pause_summary summary, bool is_of_many,
                                 struct gct_result *result)
{
#define TITLE(title) \
    (gct_has_recorder_time(summary.totals) ? title ", without the recorder's time" : (title))
    add_histogram(summary.all->histogram, (struct gct_column){"histogram", NULL}, result);
    add_histogram(summary.program->histogram,
                  (struct gct_column){"program_histogram", TITLE("Histogram")}, result);
    add_generation_tables(summary.all, summary.program, TITLE("By generation"), result);
    gct_add_utilisation_table(summary.all->utilisation, (struct gct_column){"mmu", NULL}, result);
    const char *title = is_of_many ? TITLE("Minimum mutator utilisation of the worst process")
                                   : TITLE("Minimum mutator utilisation");
    gct_add_utilisation_table(summary.program->utilisation,
                              (struct gct_column){"program_mmu", title}, result);
#undef TITLE
}

void gct_report_pauses(const struct gct_context *context, const gct_pauses *pauses,
                       struct gct_pause_report_options options, struct gct_result *result)
{
    struct gct_pause_totals totals = gct_totals_of_pauses(pauses);
    struct gct_pause_summary summary = {&totals, &pauses->statistics, &pauses->program};
    add_rows(pauses, &totals, options, result);
    gct_add_pause_summary(summary, result);
    gct_add_pause_notices(context, pauses, result);
    if (pauses->are_known && !gct_has_pause_count(pauses))
        GCT_ADD_NOTICE(result, NO_PAUSE_READABLE);
    if (options.is_narrow)
        gct_add_longest_pauses_in_full(context, pauses, result);
    if (options.survivors)
        gct_add_minor_survivors(options.survivors, result);
    gct_explain_pauses(pauses, &totals, options.is_narrow, result);
    gct_add_pause_distributions(summary, false, result);
}
