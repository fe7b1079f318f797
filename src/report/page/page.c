/* Builds each part of the HTML report from the results of the analyses. */
#include "report/page/page.h"

#include "report/check.h"
#include "report/heap.h"
#include "report/info.h"
#include "report/leaks.h"
#include "report/missing_names.h"
#include "report/notice.h"
#include "report/page/flames.h"
#include "report/page/leak_charts.h"
#include "report/page/missing_data.h"
#include "report/page/retained_flame.h"
#include "report/page/timeline.h"
#include "report/pauses.h"
#include "report/profile.h"
#include "report/why.h"

#define MOST_PAUSE_ROWS 2000U /* more than the page has room for */

static void add_heap_parts(const gct_snapshot_results *heap, struct gct_result **parts)
{
    if (gct_has_chosen_graph(heap)) {
        gct_report_heap(heap, parts[GCT_PAGE_HEAP]);
        gct_report_retained_flame(heap, parts[GCT_PAGE_FLAMES]);
        gct_report_all_paths(heap, parts[GCT_PAGE_WHY]);
    }
    if (heap->leaks->doubt != GCT_DOUBT_NO_DATA)
        gct_report_leaks(heap, parts[GCT_PAGE_LEAKS]);
    gct_report_leak_charts(heap->leaks, parts[GCT_PAGE_TIMELINE]);
}

/* The page's header names the bounds, since every figure below it depends on them. */
static void add_bounds(const struct gct_scope *scope, struct gct_result *result)
{
    g_autofree char *options = gct_word_scope(scope);
    if (*options)
        gct_result_add_fact(result, "bounds", NULL, gct_text_cell(options));
}

struct gct_page gct_build_page(const struct gct_page_analyses *analyses,
                               const struct gct_invocation *invocation,
                               const struct gct_result *opening_notices)
{
    const struct gct_context *context = analyses->context;
    const gct_summary *summary = analyses->summary;
    struct gct_page page = {.findings = gct_page_findings(invocation, analyses)};
    struct gct_result **parts = page.parts;
    for (enum gct_page_part part = 0; part < GCT_PAGE_PARTS; part++)
        parts[part] = gct_result_new();

    gct_report_info(context, analyses->info, summary->profile->unsampled, parts[GCT_PAGE_INFO]);
    gct_copy_notices(parts[GCT_PAGE_REPORT], opening_notices);
    gct_report_summary(context, summary, parts[GCT_PAGE_REPORT]);
    gct_add_missing_names_notice(context, parts[GCT_PAGE_REPORT]);
    gct_report_pauses(context, summary->pauses,
                      (struct gct_pause_report_options){.most_rows = MOST_PAUSE_ROWS},
                      parts[GCT_PAGE_PAUSES]);
    gct_table_sort(parts[GCT_PAGE_PAUSES]->tables->pdata[0], "duration_ns");
    add_bounds(&context->scope, parts[GCT_PAGE_TIMELINE]);
    gct_report_timeline(analyses->timeline, parts[GCT_PAGE_TIMELINE]);
    gct_report_flames(context, summary->profile, parts[GCT_PAGE_FLAMES]);
    gct_report_page_survivors(analyses->survivors_by_site, analyses->survivors_by_type,
                              parts[GCT_PAGE_SURVIVORS], parts[GCT_PAGE_FLAMES]);
    add_heap_parts(summary->heap, parts);
    if (analyses->check->was_replayed)
        gct_report_check(context, analyses->check, parts[GCT_PAGE_CHECK]);
    gct_add_profile_notices(context, summary->profile, parts[GCT_PAGE_ADVICE]);
    gct_report_missing_data(analyses, parts[GCT_PAGE_ADVICE]);
    for (guint i = 0; analyses->slices && i < page.findings->len; i++) {
        const struct gct_report_finding *finding = page.findings->pdata[i];
        gct_favour_pause(&analyses->slices->boundaries, analyses->slices->pauses,
                         finding->pause_entry);
    }
    page.slices = gct_label_slices(analyses, invocation, parts[GCT_PAGE_SELECTION]);
    return page;
}

void gct_page_clear(struct gct_page *page)
{
    for (enum gct_page_part part = 0; part < GCT_PAGE_PARTS; part++)
        g_clear_pointer(&page->parts[part], gct_result_free);
    gct_page_slices_clear(&page->slices);
    g_clear_pointer(&page->findings, g_ptr_array_unref);
}
