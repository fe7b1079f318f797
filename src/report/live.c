/* Turns a view into facts, tables and notices. A key that another command has means the same here.
 */
#include "report/live.h"

#include "base/units.h"
#include "report/absence.h"
#include "report/cell_text.h"
#include "report/pause_rows.h"
#include "trace/sites.h"

/* In this time, a program that has not allocated is most likely still starting. */
#define START_UP_NS (2 * GCT_NS_PER_S)
#define LISTED_PAUSES 10U
#define LISTED_PAUSES_IN_TEXT 3U

static struct gct_cell cell_of(enum gct_cell_type type, uint64_t figure)
{
    return figure == GCT_LIVE_UNKNOWN ? GCT_NO_CELL : (struct gct_cell){type, {.u = figure}};
}

static struct gct_cell bytes_cell(uint64_t bytes)
{
    return cell_of(GCT_CELL_BYTES, bytes);
}

static void add_facts(const gct_live_view *view, struct gct_result *result)
{
    static const char *const states[] = {[GCT_LIVE_RECORDING] = "recording",
                                         [GCT_LIVE_ENDED] = "ended",
                                         [GCT_LIVE_KILLED] = "killed",
                                         [GCT_LIVE_FAILED] = "failed",
                                         [GCT_LIVE_COPIED] = "copied"};
    const struct gct_live_coverage *coverage = &view->coverage;
    const struct gct_fact facts[] = {
        {{"state", "State"}, gct_text_cell(states[view->state])},
        {{"catching_up", view->is_catching_up ? "Catching up" : NULL},
         GCT_CELL(BOOL, u, view->is_catching_up)},
        {{"pid", "Process"}, view->pid ? GCT_CELL(ID, u, view->pid) : GCT_NO_CELL},
        {{"start_ns", coverage->lacks_start ? "From" : NULL},
         cell_of(GCT_CELL_TIME, view->first_ns)},
        {{"time_ns", "Time"}, cell_of(GCT_CELL_TIME, view->now_ns)},
        {{"missed", coverage->missed_events ? "Missed events" : NULL},
         GCT_CELL(COUNT, u, coverage->missed_events)},
        {{"heap_bytes", "Heap"}, bytes_cell(view->heap_bytes)},
        {{"heap_after_bytes", "In use"}, bytes_cell(view->used_bytes)},
        {{"rss_bytes", "Resident"}, bytes_cell(view->resident_bytes)},
        {{"peak_rss_bytes", NULL}, bytes_cell(view->peak_resident_bytes)},
        {{"allocated_bytes", "Allocated"}, bytes_cell(view->allocated_bytes)},
        {{"allocated_count", NULL}, cell_of(GCT_CELL_COUNT, view->allocated_count)},
        {{"estimated", NULL}, GCT_CELL(BOOL, u, view->is_estimated)},
        {{"bytes_per_second", "Per second"}, bytes_cell(view->bytes_per_second)},
        {{"held_bytes", "Held"}, bytes_cell(view->held_bytes)},
        {{"live_bytes", "Proven live"}, bytes_cell(view->live_bytes)},
        {{"live_at_ns", NULL}, cell_of(GCT_CELL_TIME, view->live_at_ns)},
        {{"collections", NULL}, cell_of(GCT_CELL_COUNT, view->collections)},
        {{"pauses", "Pauses"}, cell_of(GCT_CELL_COUNT, view->pause_count)},
        {{"total_ns", "Paused for"}, cell_of(GCT_CELL_DURATION, view->pause_total_ns)},
        {{"max_ns", "Longest"}, cell_of(GCT_CELL_DURATION, view->pause_max_ns)},
        {{"omitted_rows", NULL}, GCT_CELL(COUNT, u, view->omitted_rows)}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        gct_result_add_fact(result, facts[i].column.key, facts[i].column.label, facts[i].cell);
}

/* Returns a text such as "+3.00 MiB in 12.0 s", which the caller frees, or NULL. */
static char *word_growth(const struct gct_live_row *row)
{
    if (row->growth_bytes == 0 || row->growth_bytes == GCT_LIVE_UNKNOWN)
        return NULL;
    GString *text = g_string_new("+");
    gct_append_readable(text, bytes_cell(row->growth_bytes));
    gct_append_readable(g_string_append(text, " in "), GCT_CELL(DURATION, u, row->growth_ns));
    return g_string_free(g_string_append(text, row->is_growth_proven ? "" : ", unproven"), FALSE);
}

const char *gct_live_type_label(const struct gct_live_row *row)
{
    /* Without a site, the type is all that tells the rows apart. */
    return row->site && row->held_type ? row->held_type
                                       : gct_type_beside(row->type, gct_name_of(row->site));
}

static void add_row(struct gct_table *table, const gct_live_view *view,
                    const struct gct_live_row *row)
{
    bool is_by_code = gct_is_by_code(view->by);
    g_autofree char *growth = word_growth(row);
    g_auto(gct_worded_site) site =
        gct_word_site(row->site, is_by_code ? GCT_UNKNOWN_SITE : NULL, row->other_lines);
    g_auto(gct_worded_stack) stack = {0};
    if (row->stack_count > 0)
        stack = gct_word_stack(row->stacks[0].frames, false, true);
    gct_table_add_row(
        table, (struct gct_cell[]){
                   bytes_cell(row->growth_bytes),
                   growth ? GCT_CELL(DURATION, u, row->growth_ns) : GCT_NO_CELL,
                   growth ? GCT_CELL(BOOL, u, row->is_growth_proven) : GCT_NO_CELL,
                   gct_text_cell(growth), bytes_cell(row->held_bytes), bytes_cell(row->live_bytes),
                   bytes_cell(row->allocated_bytes), cell_of(GCT_CELL_COUNT, row->allocated_count),
                   bytes_cell(row->bytes_per_second), gct_text_cell(row->type),
                   gct_text_cell(gct_live_type_label(row)), gct_text_cell(row->held_type),
                   GCT_SITE_CELLS(site, is_by_code), GCT_CELL(TEXT_LIST, list, &stack.frames),
                   gct_text_cell(stack.text)});
}

static void add_rows(const gct_live_view *view, struct gct_result *result)
{
    static const struct gct_column columns[] = {{"growth_bytes", NULL},
                                                {"growth_ns", NULL},
                                                {"growth_is_proven", NULL},
                                                {NULL, "Growth"},
                                                {"held_bytes", "Held"},
                                                {"live_bytes", NULL},
                                                {"allocated_bytes", "Allocated"},
                                                {"allocated_count", NULL},
                                                {"bytes_per_second", "Per second"},
                                                GCT_TYPE_COLUMNS("Type"),
                                                {"held_type", NULL},
                                                GCT_SITE_COLUMNS,
                                                GCT_STACK_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"rows", "Allocations"}, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    table->omitted = view->omitted_rows;
    if (view->by == GCT_ALLOCS_BY_STACK)
        table->notes[0].key = GCT_CALLERS_KEY;
    for (guint i = 0; i < view->rows->len; i++)
        add_row(table, view, gct_live_row_at(view, i));
}

static void add_pauses(const gct_live_view *view, unsigned most, struct gct_column name,
                       struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"entry", NULL},      {"start_ns", "Start"}, {"duration_ns", "Duration"},
        {"generation", NULL}, {"work", "Work"},      {"cause", NULL},
        {NULL, "Cause"},      GCT_SITE_COLUMNS};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    for (unsigned i = 0; i < MIN(view->recent_pause_count, most); i++) {
        const struct gct_pause *pause = &view->recent_pauses[i];
        g_autofree char *work = gct_describe_pause_work(pause);
        g_auto(gct_worded_site) site = gct_word_pause_site(pause->site);
        gct_table_add_row(
            table,
            (struct gct_cell[]){
                GCT_CELL(ID, u, pause->entry), GCT_CELL(TIME, u, pause->start_ns),
                GCT_CELL(DURATION, u, pause->duration_ns), GCT_CELL(INT, i, pause->generation),
                gct_text_cell(work), gct_text_cell(gct_describe_pause_cause(pause->cause)),
                gct_text_cell(gct_label_pause_cause(pause->cause)), GCT_SITE_CELLS(site, true)});
    }
}

void gct_report_live(const gct_live_view *view, struct gct_result *result)
{
    add_facts(view, result);
    add_rows(view, result);
    add_pauses(view, LISTED_PAUSES, (struct gct_column){"recent_pauses", NULL}, result);
    add_pauses(view, LISTED_PAUSES_IN_TEXT, (struct gct_column){NULL, "Latest pauses"}, result);
}

static void add_allocation_notices(const struct gct_context *context, const gct_live_view *view,
                                   struct gct_result *result)
{
    const struct gct_live_coverage *coverage = &view->coverage;
    if (coverage->misses_gc_level)
        GCT_ADD_NOTICE(result, ALLOCATIONS_AT_GC_LEVEL);
    if (coverage->lacks_lines)
        GCT_ADD_NOTICE(result, NO_LINES);
    if (coverage->sites_come_from_calls)
        GCT_ADD_NOTICE(result, SITES_FROM_CALLS);
    if (coverage->lacks_stacks)
        GCT_ADD_NOTICE(result, NO_ALLOCATION_STACKS, gct_advice(context, GCT_NEED_EVERY_STACK));
}

static void add_holding_notices(const struct gct_context *context, const gct_live_view *view,
                                struct gct_result *result)
{
    const struct gct_live_coverage *coverage = &view->coverage;
    bool is_followed =
        gct_trace_has(context, GCT_EV_sample_birth) || gct_trace_has(context, GCT_EV_sample_check);
    if (!is_followed)
        GCT_ADD_NOTICE(result, TOP_NO_SAMPLES,
                       GCT_CELL(BOOL, u, gct_trace_has_alloc_events(context)));
    else if (!coverage->has_checks)
        GCT_ADD_NOTICE(result, TOP_NO_CHECK);
    else if (coverage->awaits_samples)
        GCT_ADD_NOTICE(result, TOP_AWAITS_SAMPLES);
    else if (coverage->has_lost_samples)
        GCT_ADD_NOTICE(result, TOP_LOST_SAMPLES);
    if (view->held_bytes == GCT_LIVE_UNKNOWN)
        return;
    if (coverage->is_at_gc_level)
        GCT_ADD_NOTICE(result, TOP_HELD_AT_GC_LEVEL);
    if (view->live_bytes == GCT_LIVE_UNKNOWN ||
        view->live_bytes < view->held_bytes - view->held_bytes / 10)
        GCT_ADD_NOTICE(result, TOP_UNPROVEN);
    if (context->traits.begins_after_fork)
        GCT_ADD_NOTICE(result, BIRTHS_BEFORE_FORK);
}

void gct_add_live_notices(const struct gct_context *context, const gct_live_view *view,
                          struct gct_result *result)
{
    const struct gct_live_coverage *coverage = &view->coverage;
    if (coverage->lacks_start)
        GCT_ADD_NOTICE(result, TOP_LACKS_START, cell_of(GCT_CELL_TIME, view->first_ns));

    if (coverage->missed_events > 0)
        GCT_ADD_NOTICE(result, TOP_MISSED, GCT_CELL(COUNT, u, coverage->missed_events));
    if (view->pause_count == GCT_LIVE_UNKNOWN && coverage->may_hide_pauses)
        GCT_ADD_NOTICE(result, NO_PAUSE_READABLE);
    else if (view->pause_count == GCT_LIVE_UNKNOWN)
        GCT_ADD_NOTICE(result, PAUSES_UNKNOWN);
    if (view->allocated_bytes != GCT_LIVE_UNKNOWN) {
        add_allocation_notices(context, view, result);
        add_holding_notices(context, view, result);
        /* A small screen shows only the first notice, so those that are always there come last. */
        if (view->is_estimated)
            GCT_ADD_NOTICE(result, TOP_ESTIMATED);
        if (coverage->has_batches)
            GCT_ADD_NOTICE(result, BATCHES);
    } else if (coverage->is_at_gc_level) {
        GCT_ADD_NOTICE(result, NO_ALLOCATIONS, gct_advice(context, GCT_NEED_ALLOCATIONS));
    } else if (view->state == GCT_LIVE_RECORDING) {
        if (view->now_ns >= START_UP_NS)
            GCT_ADD_NOTICE(result, TOP_NO_ALLOCATION_YET);
    } else {
        gct_add_absence_notice(context, GCT_NEED_ALLOCATIONS, GCT_NOTICE_NO_ALLOCATIONS, result);
    }
}
