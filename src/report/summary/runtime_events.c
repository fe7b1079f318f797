/* The sections of the summary on exceptions, locks, handles and finalizers. */
#include "report/profile.h"
#include "report/source_cells.h"
#include "report/summary/sections.h"

static void add_throw_headline(const struct gct_report *report)
{
    const struct gct_runtime_events *events = &report->profile->events;
    struct gct_counts sites;
    gct_counts_init(&sites);
    for (guint i = 0; i < events->throws_by_site.all->len; i++) {
        const struct gct_count *count = gct_count_at(&events->throws_by_site, i);
        gct_counts_add(&sites, (struct gct_count){.where = count->where, .amount = count->amount});
    }
    gct_counts_sort(&sites);
    const struct gct_location *site = gct_count_at(&sites, 0)->where;
    g_autofree char *detail = site ? g_strconcat("most in ", site->text, NULL) : NULL;
    gct_add_headline(report, "Exceptions thrown", GCT_CELL(COUNT, u, events->throws), GCT_NO_CELL,
                     detail);
    gct_counts_clear(&sites);
}

static void report_exceptions(const struct gct_report *report)
{
    static const struct gct_column throw_columns[] = {
        {"count", "Throws"}, {"type", "Type"}, GCT_SITE_COLUMNS};
    static const struct gct_column clause_columns[] = {
        {"count", "Runs"}, {"kind", "Handler"}, {"method", "Method"}};
    const struct gct_runtime_events *events = &report->profile->events;
    struct gct_table *throws = GCT_ADD_SECTION(report, "exceptions", "Exceptions", throw_columns);
    for (guint i = 0; i < events->throws_by_site.all->len; i++) {
        const struct gct_count *count = gct_count_at(&events->throws_by_site, i);
        g_auto(gct_worded_site) site = gct_word_site(count->where, NULL, 0);
        gct_table_add_row(throws, (struct gct_cell[]){GCT_CELL(COUNT, u, count->amount),
                                                      gct_text_cell(count->what),
                                                      GCT_SITE_CELLS(site, true)});
    }
    struct gct_table *clauses =
        GCT_ADD_SECTION(report, "handlers", "Exception handlers", clause_columns);
    for (guint i = 0; i < events->clauses_by_method.all->len; i++) {
        const struct gct_count *count = gct_count_at(&events->clauses_by_method, i);
        gct_table_add_row(clauses,
                          (struct gct_cell[]){GCT_CELL(COUNT, u, count->amount),
                                              gct_text_cell(gct_clause_kind_name(count->which)),
                                              gct_text_cell(count->where)});
    }
    gct_add_event_count(report, "throws", GCT_EV_exception_throw, events->throws);
    if (events->throws > 0)
        add_throw_headline(report);
}

static void report_monitors(const struct gct_report *report)
{
    static const struct gct_column columns[] = {
        {"wait_ns", "Waited"}, {"max_wait_ns", "Longest"}, {"contentions", "Waits"},
        {"address", "Object"}, {"type", "Type"},           {"site", "First in"}};
    const struct gct_runtime_events *events = &report->profile->events;
    struct gct_table *table = GCT_ADD_SECTION(report, "monitors", "Contended locks", columns);
    uint64_t wait_ns = 0;
    for (guint i = 0; i < events->monitors->len; i++) {
        const struct gct_monitor *monitor = events->monitors->pdata[i];
        wait_ns += monitor->wait_ns;
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(DURATION, u, monitor->wait_ns),
                                                     GCT_CELL(DURATION, u, monitor->max_wait_ns),
                                                     GCT_CELL(COUNT, u, monitor->contentions),
                                                     GCT_CELL(ADDRESS, u, monitor->address),
                                                     gct_text_cell(monitor->type),
                                                     gct_text_cell(monitor->site)});
    }
    gct_add_event_count(report, "lock_contentions", GCT_EV_monitor_contended, events->contentions);
    gct_add_event_count(report, "locks_acquired", GCT_EV_monitor_contended, events->locks_acquired);
    gct_add_event_count(report, "locks_failed", GCT_EV_monitor_contended, events->locks_failed);
    if (events->contentions > 0)
        gct_add_headline(report, "Waited for locks", GCT_CELL(DURATION, u, wait_ns), GCT_NO_CELL,
                         "on all threads");
}

static void add_handle_sites(struct gct_table *table, const struct gct_counts *counts,
                             const char *action)
{
    for (guint i = 0; i < counts->all->len; i++) {
        const struct gct_count *count = gct_count_at(counts, i);
        if (count->where)
            gct_table_add_row(
                table, (struct gct_cell[]){GCT_CELL(COUNT, u, count->amount),
                                           gct_text_cell(gct_handle_kind_name(count->which)),
                                           gct_text_cell(action), gct_text_cell(count->where)});
    }
}

static void report_handles(const struct gct_report *report)
{
    static const struct gct_column columns[] = {
        {"created", "Made"}, {"freed", "Freed"}, {"most_live", "Most at once"}, {"kind", "Kind"}};
    static const struct gct_column site_columns[] = {
        {"count", "Handles"}, {"kind", "Kind"}, {"deed", "Action"}, {"site", "Site"}};
    const struct gct_runtime_events *events = &report->profile->events;
    struct gct_table *table = GCT_ADD_SECTION(report, "handles", "Handles", columns);
    for (size_t kind = 0; kind < GCT_HANDLE_KINDS; kind++) {
        const struct gct_handle_counts *handles = &events->handles[kind];
        if (handles->created > 0 || handles->freed > 0)
            gct_table_add_row(table,
                              (struct gct_cell[]){GCT_CELL(COUNT, u, handles->created),
                                                  GCT_CELL(COUNT, u, handles->freed),
                                                  GCT_CELL(COUNT, u, handles->max_live),
                                                  gct_text_cell(gct_handle_kind_name(kind))});
    }
    struct gct_table *sites = GCT_ADD_SECTION(report, "handle_sites", "Handle sites", site_columns);
    add_handle_sites(sites, &events->handles_created_by_site, "made");
    add_handle_sites(sites, &events->handles_freed_by_site, "freed");
    gct_table_sort(sites, "count");
}

static void report_finalizers(const struct gct_report *report)
{
    static const struct gct_column columns[] = {{"count", "Objects"}, {"type", "Type"}};
    const struct gct_runtime_events *events = &report->profile->events;
    struct gct_table *table = GCT_ADD_SECTION(report, "finalizers", "Finalized", columns);
    for (guint i = 0; i < events->finalized_by_type.all->len; i++) {
        const struct gct_count *count = gct_count_at(&events->finalized_by_type, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(COUNT, u, count->amount),
                                                     gct_text_cell(count->what)});
    }
    gct_add_event_count(report, "finalized", GCT_EV_finalizer_begin, events->finalized);
}

void gct_report_runtime_events(const struct gct_report *report)
{
    report_exceptions(report);
    report_monitors(report);
    report_handles(report);
    report_finalizers(report);
}
