/* Builds the tables of `pauses` for many traces. They are those of a single trace, with the process
 * and the wall-clock time before each pause. */
#include "report/merged_pauses.h"

#include "base/arithmetic.h"
#include "base/sorted.h"
#include "report/pause_explanations.h"
#include "report/pauses.h"
#include "report/process_cells.h"
#include "trace/sites.h"

#include <math.h>

static void add_origin_columns(struct gct_table *table, const GPtrArray *processes)
{
    static const struct gct_column columns[] = {
        GCT_PROCESS_COLUMNS, {"unix_ns", NULL}, {NULL, "Time (UTC)"}};
    gct_table_add_leading_columns(table, columns, G_N_ELEMENTS(columns));
    gct_hide_needless_process_columns(table, processes);
    /* There is no room for both, and the trace is what another command needs. */
    gct_table_hide_column(table, "pid");
}

/* Returns a text that must last until the pause's row has been added. The caller frees it. */
static char *set_origin(struct gct_table *table, const struct gct_kept_pause *kept)
{
    uint64_t started_ns = kept->process->started_unix_ns;
    uint64_t unix_ns = started_ns ? gct_capped_sum(started_ns, kept->pause.start_ns) : 0;
    char *date = gct_word_date(unix_ns);
    gct_table_set_leading_cells(table,
                                (struct gct_cell[]){GCT_PROCESS_CELLS(kept->process),
                                                    gct_id_cell(unix_ns), gct_text_cell(date)});
    return date;
}

static gct_worded_pause word_kept_pause(const struct gct_kept_pause *kept)
{
    gct_worded_pause words = gct_word_pause(NULL, &kept->pause);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (const struct gct_pooled_stack *stack = kept->stack; stack; stack = stack->caller)
        g_ptr_array_add(frames, stack->frame ? (void *)&stack->frame->common->location : NULL);
    words.stack = gct_word_stack(frames, false, true);
    return words;
}

static void add_listed_row(struct gct_table *table, size_t index, const void *listed)
{
    const struct gct_kept_pause *kept =
        &g_array_index((const GArray *)listed, struct gct_kept_pause, index);
    char *date = set_origin(table, kept);
    g_auto(gct_worded_pause) words = word_kept_pause(kept);
    gct_add_worded_pause_row(table, &kept->pause, &words);
    g_free(date);
}

static void add_pause_rows(const gct_merged_pauses *merged, const GPtrArray *processes,
                           bool is_for_text, struct gct_result *result)
{
    const GArray *listed = merged->listed;
    struct gct_table *table =
        gct_add_listed_pause_table(&merged->figures.totals, is_for_text, result);
    add_origin_columns(table, processes);
    table->omitted = merged->figures.all.durations.count - listed->len;
    if (is_for_text) {
        gct_table_hide_column(table, "survived_bytes");
        gct_table_hide_column(table, "survived_error_bytes");
        for (size_t i = 0; i < listed->len; i++)
            add_listed_row(table, i, listed);
    } else {
        gct_table_defer_rows(table, listed->len, add_listed_row, listed);
    }
}

static struct gct_pause_summary summary_of(const struct gct_pause_figures *figures)
{
    return (struct gct_pause_summary){&figures->totals, &figures->all, &figures->program};
}

static void add_process_rows(gct_merged_pauses *merged, const GPtrArray *processes,
                             struct gct_result *result)
{
    struct gct_table *table = gct_add_pause_figure_table(summary_of(&merged->figures), result);
    gct_add_process_columns(table, processes);
    for (guint i = 0; i < processes->len; i++) {
        const struct gct_process *process = processes->pdata[i];
        g_autofree char *command = gct_word_command(process);
        gct_set_row_process(table, process);
        gct_add_pause_figure_row(table, summary_of(gct_pauses_of_process(merged, process)),
                                 command);
    }
    table->hides_empty_columns = true;
    table->worst_key = "program_max_ns";
    gct_table_sort(table, table->worst_key);
}

static int compare_longest_own_first(const void *left, const void *right)
{
    return gct_order(gct_unrecorded_ns(*(const void *const *)right),
                     gct_unrecorded_ns(*(const void *const *)left));
}

static void add_longest_in_full(const GArray *listed, const GPtrArray *processes,
                                struct gct_result *result)
{
    g_autoptr(GPtrArray) longest = g_ptr_array_new();
    for (guint i = 0; i < listed->len; i++)
        g_ptr_array_add(longest, &g_array_index(listed, struct gct_kept_pause, i));
    g_ptr_array_sort(longest, compare_longest_own_first);
    struct gct_table *table = gct_add_pause_in_full_table(
        "The longest in full (for another, give its trace, and its entry to --since and --until)",
        result);
    gct_add_process_columns(table, processes);
    gct_table_hide_column(table, "pid");
    for (guint i = 0; i < MIN(longest->len, GCT_PAUSES_IN_FULL); i++) {
        const struct gct_kept_pause *kept = longest->pdata[i];
        g_auto(gct_worded_pause) words = word_kept_pause(kept);
        gct_set_row_process(table, kept->process);
        gct_add_pause_in_full(table, &kept->pause, &words);
    }
}

static void add_minor_survivors(const gct_merged_pauses *merged, struct gct_result *result)
{
    const struct gct_object_rows *rows = &merged->minor_survivors;
    g_autoptr(GArray) survivors = g_array_new(FALSE, FALSE, sizeof(struct gct_minor_survivor));
    for (guint i = 0; i < rows->all->len; i++) {
        const struct gct_object_row *row = gct_object_row_at(rows, i);
        const struct gct_minor_survivor_sum *sum = row->sum;
        struct gct_minor_survivor survivor = {.type = row->type,
                                              .site = row->site || !merged->survivors_have_sites
                                                          ? gct_name_of(row->site)
                                                          : GCT_UNKNOWN_SITE,
                                              .location = row->site,
                                              .other_lines = row->other_lines,
                                              .bytes = sum->bytes,
                                              .error_bytes = sqrt(sum->squared_error)};
        g_array_append_val(survivors, survivor);
    }
    gct_add_minor_survivor_table(survivors, merged->estimates_survivors,
                                 merged->survivors_have_sites, result);
}

static void add_slow_stops(const GArray *stops, const GPtrArray *processes,
                           struct gct_result *result)
{
    struct gct_table *table = gct_add_slow_stop_table(result);
    add_origin_columns(table, processes);
    for (guint i = 0; i < stops->len; i++) {
        const struct gct_kept_pause *kept = &g_array_index(stops, struct gct_kept_pause, i);
        char *date = set_origin(table, kept);
        gct_add_slow_stop(table, &kept->pause);
        g_free(date);
    }
    gct_table_sort(table, "stop_ns");
}

void gct_report_merged_pauses(gct_merged_pauses *merged, const GPtrArray *processes,
                              struct gct_merged_pause_options options, struct gct_result *result)
{
    const struct gct_pause_figures *figures = &merged->figures;
    struct gct_pause_summary summary = summary_of(figures);
    if (options.by_process)
        add_process_rows(merged, processes, result);
    else
        add_pause_rows(merged, processes, options.is_for_text, result);
    gct_add_pause_summary(summary, result);
    if (options.is_for_text && !options.by_process)
        add_longest_in_full(merged->listed, processes, result);
    if (merged->has_survivors)
        add_minor_survivors(merged, result);
    gct_add_cause_table(merged->causes, &figures->totals, result);
    gct_add_phase_table(merged->phases.groups, options.is_for_text, result);
    add_slow_stops(merged->slow_stops, processes, result);
    gct_add_pause_distributions(summary, processes->len > 1, result);
}
