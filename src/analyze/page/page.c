#include "analyze/page/page.h"

#include "analyze/check/check.h"
#include "analyze/info.h"
#include "analyze/page/advice.h"
#include "analyze/page/findings.h"
#include "analyze/page/flames.h"
#include "analyze/page/timeline.h"
#include "analyze/report/report.h"
#include "analyze/snapshot/contents.h"
#include "analyze/snapshot/leaks.h"
#include "analyze/snapshot/why.h"

/* The last whole one, or else the last. */
static struct gct_snapshot *choose_snapshot(const gct_snapshots *snapshots)
{
    for (guint i = snapshots->list->len; i-- > 0;)
        if (!gct_snapshot_at(snapshots, i)->flaw)
            return gct_snapshot_at(snapshots, i);
    return gct_snapshots_choose(snapshots, GCT_LAST_SHOT);
}

static void add_paths(const gct_snapshots *snapshots, gct_graph *graph, struct gct_result *result)
{
    /* Its notice would tell the reader that no type is named "*". */
    if (!gct_analyze_why(snapshots, graph, &(struct gct_why_query){.type = "*"}, result))
        g_ptr_array_set_size(result->notices, 0);
    gct_table_sort(gct_result_table(result, "rows"), "bytes");
    if (gct_result_fact(result, "count").value.u < graph->count)
        gct_result_add_notice(result, "objects whose type has no name are not listed; "
                                      "`gctrail why` takes the type's address");
}

/* Each analysis uses its graph up, and loading it again takes less memory than a copy. */
static void add_snapshot(const gct_snapshots *snapshots, const struct gct_page *page)
{
    struct gct_snapshot *snapshot = choose_snapshot(snapshots);
    gct_graph *graph = snapshot ? gct_graph_load(snapshots, snapshot) : NULL;
    if (!graph)
        return;
    gct_analyze_heap(snapshots, graph, page->parts[GCT_PAGE_HEAP]);
    gct_graph_free(graph);

    if (!(graph = gct_graph_load(snapshots, snapshot)))
        return;
    gct_add_retained_flame(graph, page->parts[GCT_PAGE_FLAMES]);
    gct_graph_free(graph);

    if (!(graph = gct_graph_load(snapshots, snapshot)))
        return;
    add_paths(snapshots, graph, page->parts[GCT_PAGE_WHY]);
    gct_graph_free(graph);
}

/* What would be wrong about the events of only some threads. */
static void add_whole_process(const struct gct_subject *subject, const gct_snapshots *snapshots,
                              const struct gct_page *page)
{
    add_snapshot(snapshots, page);
    if (snapshots->list->len > 1)
        gct_analyze_leaks(snapshots, page->parts[GCT_PAGE_LEAKS]);
    g_autoptr(GArray) all_threads = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct gct_subject process = *subject;
    process.scope.threads = all_threads;
    if (gct_can_check(&process))
        gct_analyze_check(&process, &(struct gct_check_options){0}, page->parts[GCT_PAGE_CHECK]);
}

struct gct_page gct_analyze_page(const struct gct_subject *subject, struct gct_result *report)
{
    struct gct_page page = {.parts[GCT_PAGE_REPORT] = report};
    for (enum gct_page_part part = 0; part < GCT_PAGE_PARTS; part++)
        if (part != GCT_PAGE_REPORT && part != GCT_PAGE_PAUSES)
            page.parts[part] = gct_result_new();
    gct_analyze_info(subject, page.parts[GCT_PAGE_INFO]);

    struct gct_report_sources sources = gct_report_sources_read(subject);
    gct_report_from(subject, &sources, report);
    gct_add_cpu_flames(&sources.profile->samples, page.parts[GCT_PAGE_FLAMES]);
    gct_profile_add_notices(sources.profile, subject, page.parts[GCT_PAGE_ADVICE]);
    g_clear_pointer(&sources.profile, gct_profile_free);
    if (gct_report_rows(&page, "allocations") > 0)
        gct_add_allocation_flames(subject, gct_report_rows(&page, "allocation_sites") > 0,
                                  page.parts[GCT_PAGE_FLAMES]);

    page.parts[GCT_PAGE_PAUSES] = g_steal_pointer(&sources.pauses);
    gct_table_sort(gct_result_table(page.parts[GCT_PAGE_PAUSES], "rows"), "duration_ns");
    gct_add_timeline(subject, &page);
    add_whole_process(subject, sources.snapshots, &page);
    gct_add_advice(subject, sources.snapshots, &page);
    gct_add_findings(subject, sources.snapshots, &page);
    gct_report_sources_clear(&sources);
    return page;
}

void gct_page_clear(struct gct_page *page)
{
    for (enum gct_page_part part = 0; part < GCT_PAGE_PARTS; part++)
        if (part != GCT_PAGE_REPORT)
            g_clear_pointer(&page->parts[part], gct_result_free);
}
