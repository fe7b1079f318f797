/* Builds the tables that explain pauses; see pause_explanations.h. */
#include "report/pause_explanations.h"

#include "analyze/pauses/groups.h"
#include "analyze/pauses/pause_index.h"
#include "analyze/pauses/phases.h"
#include "base/rounding.h"
#include "report/notice.h"
#include "report/pause_rows.h"
#include "report/source_cells.h"

#define TEXT_CAUSES 10U
#define MINOR_SURVIVORS 5U
#define TEXT_SLOW_STOPS 5U

void gct_add_cause_table(const GPtrArray *groups, const struct gct_pause_totals *totals,
                         struct gct_result *result)
{
    static const struct gct_column columns[] = {{"count", "Pauses"},   {"total_ns", "Total"},
                                                {"max_ns", "Longest"}, {"snapshot_ns", "Snapshots"},
                                                {"cause", NULL},       {"by_recorder", NULL},
                                                {NULL, "Cause"},       GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"causes", "By cause and site"}, columns, G_N_ELEMENTS(columns));
    table->text_rows = TEXT_CAUSES;
    table->hides_empty_columns = true;
    if (totals->snapshot_ns == 0)
        gct_table_hide_column(table, "snapshot_ns");
    for (guint i = 0; totals->has_causes && i < groups->len; i++) {
        const struct gct_cause_group *group = groups->pdata[i];
        g_auto(gct_worded_site) site = gct_word_pause_site(group->site);
        gct_table_add_row(
            table,
            (struct gct_cell[]){
                GCT_CELL(COUNT, u, group->count), GCT_CELL(DURATION, u, group->total_ns),
                GCT_CELL(DURATION, u, group->max_ns), GCT_CELL(DURATION, u, group->snapshot_ns),
                gct_text_cell(gct_describe_pause_cause(group->cause)),
                GCT_CELL(BOOL, u, gct_is_recorders_cause(group->cause)),
                gct_text_cell(gct_label_pause_cause(group->cause)), GCT_SITE_CELLS(site, true)});
    }
}

static void add_phases(const GPtrArray *groups, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"total_ns", "Total"},
                                                {"share", "Share"},
                                                {"max_ns", "Longest"},
                                                {"work", "Work"},
                                                {"name", "Phase"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"phases", "Phases"},
                                                   columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < groups->len; i++) {
        const struct gct_phase_group *group = groups->pdata[i];
        g_autofree char *work = gct_describe_work(group->work);
        uint64_t total_ns = group->phase.duration_ns;
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(DURATION, u, total_ns),
                       GCT_CELL(FRACTION, f, (double)total_ns / (double)MAX(group->work_ns, 1)),
                       GCT_CELL(DURATION, u, group->max_ns), gct_text_cell(work),
                       gct_text_cell(gct_describe_phase(&group->phase))});
    }
}

/* Says the same in fewer lines: there is a row for each kind of work, with its phases below it. */
static void add_phases_by_work(const GPtrArray *groups, struct gct_result *result)
{
    static const struct gct_column columns[] = {{NULL, "Total"}, {NULL, "Work"}, {"phases", NULL}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){NULL, "Phases"},
                                                   columns, G_N_ELEMENTS(columns));
    table->notes[0] = (struct gct_column){"phases", NULL};
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < groups->len; i++) {
        const struct gct_phase_group *group = groups->pdata[i];
        const struct gct_phase_group *next = groups->pdata[MIN(i + 1, groups->len - 1)];
        uint64_t pair[] = {(uintptr_t)gct_describe_phase(&group->phase), group->phase.duration_ns};
        g_array_append_vals(items, pair, G_N_ELEMENTS(pair));
        if (next != group && next->work == group->work)
            continue;
        g_autofree char *work = gct_describe_work(group->work);
        struct gct_u64_list phases = {(const void *)items->data, items->len};
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, group->work_ns),
                                                     gct_text_cell(work),
                                                     GCT_CELL(NAMED_DURATIONS, list, &phases)});
        g_array_set_size(items, 0);
    }
}

void gct_add_phase_table(const GPtrArray *groups, bool is_for_text, struct gct_result *result)
{
    if (is_for_text)
        add_phases_by_work(groups, result);
    else
        add_phases(groups, result);
}

void gct_add_minor_survivor_table(const GArray *survivors, bool is_estimated, bool has_sites,
                                  struct gct_result *result)
{
    static const struct gct_column columns[] = {{"survived_bytes", "Survived"},
                                                {"share", "Share"},
                                                GCT_TYPE_COLUMNS("Type"),
                                                GCT_SITE_COLUMNS};
    const char *title =
        is_estimated ? "What survived the minor pauses (estimated; `gctrail survivors` has more)"
                     : "What survived the minor pauses (`gctrail survivors` has more)";
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"minor_survivors", title}, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    const struct gct_minor_survivor *all = (const void *)survivors->data;
    double total = 0;
    for (guint i = 0; i < survivors->len; i++)
        total += all[i].bytes;
    for (guint i = 0; i < survivors->len; i++) {
        const struct gct_minor_survivor *row = &all[i];
        /* A sample or two may survive by chance, and then stand for far more than did. */
        if (row->bytes <= row->error_bytes)
            continue;
        g_auto(gct_worded_site) site = gct_word_site(row->location, row->site, row->other_lines);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, gct_rounded(row->bytes)),
                                                     GCT_CELL(FRACTION, f, row->bytes / total),
                                                     GCT_TYPE_CELLS(row->type, row->site),
                                                     GCT_SITE_CELLS(site, has_sites)});
    }
    gct_table_sort(table, "survived_bytes");
    gct_table_keep_top(table, MINOR_SURVIVORS);
    table->omitted = 0; /* The title says where the rest is, and --top would not show it. */
}

void gct_add_minor_survivors(const gct_survivors *survivors, struct gct_result *result)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct gct_minor_survivor));
    for (guint i = 0; i < survivors->minor_groups->len; i++) {
        const struct gct_survivor_group *group = survivors->minor_groups->pdata[i];
        struct gct_amount amount = group->kept_by_minor.amount;
        struct gct_minor_survivor row = {.type = group->type,
                                         .site = group->site,
                                         .location = group->code.site,
                                         .other_lines = group->other_lines,
                                         .bytes = amount.bytes,
                                         .error_bytes = gct_error_of(survivors, amount)};
        g_array_append_val(rows, row);
    }
    gct_add_minor_survivor_table(rows, survivors->source == GCT_SURVIVORS_FROM_SAMPLES,
                                 survivors->has_sites, result);
}

struct gct_table *gct_add_slow_stop_table(struct gct_result *result)
{
    static const struct gct_column columns[] = {{"entry", "Entry"},
                                                {"start_ns", "Start"},
                                                {"stop_ns", "To stop"},
                                                {"slowest_thread_id", "Thread id"},
                                                {"slowest_thread", "Last thread to stop"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"slow_stops", "Slow stops"}, columns, G_N_ELEMENTS(columns));
    table->text_rows = TEXT_SLOW_STOPS;
    table->hides_empty_columns = true;
    return table;
}

void gct_add_slow_stop(struct gct_table *table, const struct gct_pause *pause)
{
    g_autofree char *thread = gct_describe_slowest_thread(pause);
    gct_table_add_row(table, (struct gct_cell[]){
                                 GCT_CELL(ID, u, pause->entry), GCT_CELL(TIME, u, pause->start_ns),
                                 GCT_CELL(DURATION, u, pause->stop_ns),
                                 gct_slowest_thread_id_cell(pause), gct_text_cell(thread)});
}

static void add_slow_stops(const gct_pauses *pauses, struct gct_result *result)
{
    struct gct_table *table = gct_add_slow_stop_table(result);
    const struct gct_pause *worst = NULL; /* of those without a thread */
    uint64_t unexplained = 0;
    for (guint i = 0; i < pauses->list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->list, i);
        if (!gct_was_slow_to_stop(pause))
            continue;
        g_autofree char *thread = gct_describe_slowest_thread(pause);
        gct_add_slow_stop(table, pause);
        unexplained += !thread;
        if (!thread && (!worst || pause->stop_ns > worst->stop_ns))
            worst = pause;
    }
    gct_table_sort(table, "stop_ns");
    if (worst)
        GCT_ADD_NOTICE(result, SLOWEST_THREAD_UNKNOWN, GCT_CELL(COUNT, u, unexplained),
                       GCT_CELL(DURATION, u, worst->stop_ns), GCT_CELL(ID, u, worst->entry));
}

static void add_doubts(const gct_pauses *pauses, struct gct_result *result)
{
    uint64_t overfull = 0;
    uint64_t estimated = 0;
    uint64_t estimated_heaps = 0;
    bool has_only_moves = false;
    for (guint i = 0; i < pauses->list->len; i++) {
        const struct gct_pause *pause = gct_pause_at(pauses->list, i);
        overfull += gct_phases_exceed_pause(pause);
        estimated_heaps +=
            gct_details_of(pause)->is_before_estimated || gct_details_of(pause)->is_after_estimated;
        has_only_moves |= gct_details_of(pause)->survival_source == GCT_SURVIVAL_MOVED;
        estimated += gct_details_of(pause)->survival_source == GCT_SURVIVAL_ESTIMATED;
    }
    if (overfull > 0)
        GCT_ADD_NOTICE(result, PHASES_EXCEED_PAUSE, GCT_CELL(COUNT, u, overfull));
    if (estimated > 0)
        GCT_ADD_NOTICE(result, SURVIVED_BYTES_ESTIMATED, GCT_CELL(COUNT, u, estimated));
    if (estimated_heaps > 0)
        GCT_ADD_NOTICE(result, PAUSE_HEAP_ESTIMATED, GCT_CELL(COUNT, u, estimated_heaps));
    if (has_only_moves)
        GCT_ADD_NOTICE(result, SURVIVED_BYTES_MOVED);
}

void gct_explain_pauses(const gct_pauses *pauses, const struct gct_pause_totals *totals,
                        bool is_for_text, struct gct_result *result)
{
    g_autoptr(GPtrArray) causes = gct_group_by_cause(pauses->list);
    gct_add_cause_table(causes, totals, result);
    g_autoptr(GPtrArray) phases = gct_group_phases(pauses->program_list);
    gct_add_phase_table(phases, is_for_text, result);
    add_slow_stops(pauses, result);
    add_doubts(pauses, result);
}

/* Whether the row of a pause, as the text output shows it, leaves out something of note. */
static bool has_more_to_show(const struct gct_pause *pause)
{
    const struct gct_pause_details *details = gct_details_of(pause);
    bool has_more = pause->cause != GCT_PAUSE_FOR_UNKNOWN || details->stack ||
                    details->slowest_thread || details->bytes_before != GCT_UNKNOWN_SIZE ||
                    details->bytes_after != GCT_UNKNOWN_SIZE;
    for (unsigned i = 0; i < details->phase_count; i++)
        has_more |= gct_is_collectors_phase(details->phases[i].kind);
    return has_more;
}

static const char *estimated_sizes(const struct gct_pause_details *details)
{
    if (details->is_before_estimated)
        return details->is_after_estimated ? "both" : "before";
    return details->is_after_estimated ? "after" : NULL;
}

struct gct_table *gct_add_pause_in_full_table(const char *title, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {NULL, "Entry"},    {NULL, "Duration"}, {NULL, "Heap before"},    {NULL, "Heap after"},
        {NULL, "Survived"}, {NULL, "±"},        {NULL, "Estimated heap"}, {NULL, "Then reclaiming"},
        {NULL, "Work"},     {"stack", NULL},    {"phases", NULL},         {"slowest_thread", NULL}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){NULL, title},
                                                   columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    table->notes[0] = (struct gct_column){"stack", "stack: "};
    table->notes[1] = (struct gct_column){"phases", "phases:"};
    table->notes[2] = (struct gct_column){"slowest_thread", "last thread to stop:"};
    return table;
}

void gct_add_pause_in_full(struct gct_table *table, const struct gct_pause *pause,
                           const gct_worded_pause *words)
{
    if (!has_more_to_show(pause))
        return;
    const struct gct_pause_details *details = gct_details_of(pause);
    gct_table_add_row(table,
                      (struct gct_cell[]){
                          GCT_CELL(ID, u, pause->entry), GCT_CELL(DURATION, u, pause->duration_ns),
                          gct_size_cell(details->bytes_before), gct_size_cell(details->bytes_after),
                          gct_size_cell(details->bytes_survived), gct_survived_error_cell(pause),
                          gct_text_cell(estimated_sizes(details)), gct_late_reclaim_cell(pause),
                          gct_text_cell(words->work), gct_text_cell(words->stack.text),
                          gct_phases_cell(words), gct_text_cell(words->slowest_thread)});
}

void gct_add_longest_pauses_in_full(const struct gct_context *context, const gct_pauses *pauses,
                                    struct gct_result *result)
{
    /* The recorder's own pauses are of interest only if the user has narrowed the scope to them. */
    const GPtrArray *longest =
        (pauses->program_list->len > 0 ? &pauses->program : &pauses->statistics)->longest_first;
    const char *title =
        pauses->list->len == 1
            ? "The pause in full"
            : "The longest in full (for another, give its entry to --since and --until)";
    struct gct_table *table = gct_add_pause_in_full_table(title, result);
    for (guint i = 0; i < MIN(longest->len, GCT_PAUSES_IN_FULL); i++) {
        const struct gct_pause *pause = gct_find_listed_pause(
            pauses->list, ((const struct gct_pause *)longest->pdata[i])->entry);
        if (!pause)
            continue;
        g_auto(gct_worded_pause) words = gct_word_pause(context->names, pause);
        gct_add_pause_in_full(table, pause, &words);
    }
}
