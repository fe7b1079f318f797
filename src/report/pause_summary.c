/* Lists the figures of a summary of pauses once, for both facts and rows. */
#include "report/pause_summary.h"

#include "report/pause_rows.h"

#define FIGURES 25U

struct figure {
    const char *key;
    const char *label;   /* as a fact; without one it is left out, which keeps the text short */
    const char *heading; /* the same as a column */
    struct gct_cell cell;
};

struct figures {
    struct figure all[FIGURES];
};

/* An empty cell is null in JSON, so a reader can tell "unknown" from 0. */
static struct gct_cell duration_if(bool is_known, uint64_t duration_ns)
{
    return is_known ? GCT_CELL(DURATION, u, duration_ns) : GCT_NO_CELL;
}

static struct gct_cell count_if(bool is_known, uint64_t count)
{
    return is_known ? GCT_CELL(COUNT, u, count) : GCT_NO_CELL;
}

static struct gct_cell share_cell(struct gct_paused_time time)
{
    return time.period_ns > 0
               ? GCT_CELL(FRACTION, f, (double)time.paused_ns / (double)time.period_ns)
               : GCT_NO_CELL;
}

static const char *label_if(bool is_shown, const char *label)
{
    return is_shown ? label : NULL;
}

static struct figures figures_of(struct gct_pause_summary summary)
{
    const struct gct_pause_totals *totals = summary.totals;
    const struct gct_durations *all = &summary.all->durations;
    const struct gct_durations *own = &summary.program->durations;
    bool known = totals->has_count;
    bool differs = gct_has_recorder_time(totals);
    return (struct figures){{
        {"pauses", "Pauses", NULL, count_if(known, all->count)},
        {"recorder_pauses", label_if(totals->recorder_pauses, "Of them the recorder's"), NULL,
         count_if(known, totals->recorder_pauses)},
        {"total_ns", "Paused for", NULL, duration_if(known, all->total_ns)},
        {"recorder_ns", label_if(totals->recorder_pauses, "Of that the recorder's"), NULL,
         duration_if(known, totals->recorder_ns)},
        {"snapshot_ns", label_if(totals->snapshot_ns, "Of that for snapshots"), NULL,
         duration_if(known, totals->snapshot_ns)},
        {"span_ns", "Out of", NULL, duration_if(totals->has_period, totals->all.period_ns)},
        {"paused_fraction", "Paused share", NULL, share_cell(totals->all)},
        {"p50_ns", NULL, NULL, duration_if(all->count, all->p50_ns)},
        {"p90_ns", NULL, NULL, duration_if(all->count, all->p90_ns)},
        {"p99_ns", NULL, NULL, duration_if(all->count, all->p99_ns)},
        {"max_ns", "Longest", NULL, duration_if(all->count, all->max_ns)},
        {"program_pauses", NULL, "Pauses", count_if(known, own->count)},
        {"program_total_ns", label_if(differs, "Paused without the recorder"), "Total",
         duration_if(known, own->total_ns)},
        {"program_fraction", label_if(differs, "Share without the recorder"), "Share",
         share_cell(totals->program)},
        {"program_p50_ns", NULL, "p50", duration_if(own->count, own->p50_ns)},
        {"program_p90_ns", NULL, "p90", duration_if(own->count, own->p90_ns)},
        {"program_p99_ns", NULL, "p99", duration_if(own->count, own->p99_ns)},
        {"program_max_ns", label_if(differs, "Longest without the recorder"), "Max",
         duration_if(own->count, own->max_ns)},
        {"max_stop_ns", "Longest time to stop", NULL, gct_stop_time_cell(totals->max_stop_ns)},
        {"collections", "Collections", NULL,
         count_if(totals->has_collection_count, totals->collections)},
        {"concurrent_collections", label_if(totals->concurrent_collections, "Of them concurrent"),
         NULL, GCT_CELL(COUNT, u, totals->concurrent_collections)},
        {"recorder_waits", label_if(totals->recorder_waits, "Recorder waits"), NULL,
         GCT_CELL(COUNT, u, totals->recorder_waits)},
        {"recorder_wait_ns", label_if(totals->recorder_waits, "Waited for"), NULL,
         GCT_CELL(DURATION, u, totals->recorder_wait_ns)},
        {"incomplete", NULL, NULL, GCT_CELL(COUNT, u, totals->incomplete)},
        {"pauses_without_cause", label_if(totals->without_cause, "Cause not in the trace"), NULL,
         count_if(totals->are_known, totals->without_cause)},
    }};
}

void gct_add_pause_summary(struct gct_pause_summary summary, struct gct_result *result)
{
    struct figures figures = figures_of(summary);
    for (size_t i = 0; i < FIGURES; i++)
        gct_result_add_fact(result, figures.all[i].key, figures.all[i].label, figures.all[i].cell);
}

struct gct_table *gct_add_pause_figure_table(struct gct_pause_summary whole,
                                             struct gct_result *result)
{
    struct figures figures = figures_of(whole);
    struct gct_column *columns = g_new(struct gct_column, FIGURES + 1);
    g_ptr_array_add(result->lists, columns);
    for (size_t i = 0; i < FIGURES; i++)
        columns[i] = (struct gct_column){figures.all[i].key, figures.all[i].heading};
    columns[FIGURES] = (struct gct_column){NULL, "Command"};
    const char *title = gct_has_recorder_time(whole.totals)
                            ? "Processes, without the recorder's time"
                            : "Processes";
    return gct_result_add_table(result, (struct gct_column){"rows", title}, columns, FIGURES + 1);
}

void gct_add_pause_figure_row(struct gct_table *table, struct gct_pause_summary summary,
                              const char *command)
{
    struct figures figures = figures_of(summary);
    struct gct_cell cells[FIGURES + 1] = {[FIGURES] = gct_text_cell(command)};
    for (size_t i = 0; i < FIGURES; i++)
        cells[i] = figures.all[i].cell;
    gct_table_add_row(table, cells);
}
