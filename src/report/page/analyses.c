/* Runs the analyses of the HTML report. */
#include "report/page/analyses.h"

struct gct_page_analyses gct_run_page_analyses(gct_driver *driver)
{
    struct gct_page_analyses analyses = {.context = gct_driver_context(driver)};
    analyses.info = gct_info_collect(driver);
    analyses.summary = gct_summary_collect(driver, true);
    analyses.timeline = gct_timeline_collect(driver, analyses.summary->pauses);
    analyses.check = gct_check_collect(driver, (struct gct_check_options){0});
    gct_driver_run(driver);

    const gct_snapshot_set *snapshots = analyses.summary->heap->snapshots;
    for (guint i = 0; i < snapshots->list->len; i++) {
        const struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);
        if (!snapshot->flaw)
            gct_timeline_add_live_size(analyses.timeline, snapshot->time_ns, snapshot->bytes);
    }
    analyses.completeness = gct_completeness_of(analyses.context);
    return analyses;
}

void gct_page_analyses_clear(struct gct_page_analyses *analyses)
{
    g_clear_pointer(&analyses->check, gct_check_free);
    g_clear_pointer(&analyses->timeline, gct_timeline_free);
    g_clear_pointer(&analyses->summary, gct_summary_free);
    g_clear_pointer(&analyses->info, gct_info_free);
}
