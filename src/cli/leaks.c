/* The `leaks` command, which shows what keeps growing from one snapshot to the next. */
#include "report/leaks.h"

#include "cli/heap.h"
#include "report/notice.h"

static int refuse_too_few(const gct_analysis *analysis)
{
    for (guint i = 0; i < analysis->result->notices->len; i++)
        gct_tell("%s", gct_notice_at(analysis->result, i)->text);
    return gct_refuse_trace(
        analysis, "the trace has fewer than two whole snapshots. Two are needed to show growth, "
                  "and three to name a leak. To look at a single one, use `gctrail heap`");
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_snapshot_results) results =
        gct_snapshot_results_collect(analysis.driver, (struct gct_snapshot_options){.leaks = true});
    gct_driver_run(analysis.driver);
    if (results->snapshots->list->len == 0)
        return gct_refuse_shot(&analysis, results->snapshots, GCT_LAST_SHOT, NULL);
    gct_report_leaks(results, analysis.result);
    if (results->leaks->snapshot_count < 2)
        return refuse_too_few(&analysis);
    return gct_analysis_show(&analysis, results->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_leaks_command = {
    "leaks", "TRACE", "Show what keeps growing, what holds it, and who allocated it",
    "The trace needs at least three snapshots, from `record --heap` or Mono's\n"
    "`--profile=log:heapshot`. To see allocation sites too, add `--level objects --stacks all`\n"
    "to the first, or `alloc` to the second. Use --since to skip the program's warm-up.\n"
    "\n"
    "Examples:\n"
    "  gctrail leaks trace.gct\n"
    "  gctrail leaks trace.gct --since 2s --top 3 --format json",
    run};
