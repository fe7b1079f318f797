#include "analyze/snapshot/leaks.h"

#include "cli/heap.h"

static int refuse_too_few(const gct_analysis *analysis)
{
    const GPtrArray *notices = analysis->result->notices;
    for (guint i = 0; i < notices->len; i++)
        gct_tell("%s", (const char *)notices->pdata[i]);
    return gct_refuse_trace(analysis, "growth takes two whole snapshots, and a leak three; "
                                      "`gctrail heap` shows a single one");
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(&analysis.subject);
    if (snapshots->list->len == 0)
        return gct_refuse_shot(&analysis, snapshots, GCT_LAST_SHOT);
    if (!gct_analyze_leaks(snapshots, analysis.result))
        return refuse_too_few(&analysis);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_leaks_command = {
    "leaks", "TRACE", "Show what keeps growing, what holds it, and who allocated it",
    "It takes three snapshots or more, from `record --heap` or `--profile=log:heapshot`. For the\n"
    "sites, add `--level objects --stacks all`, or `alloc`. --since skips a warm-up.\n"
    "\n"
    "Examples:\n"
    "  gctrail leaks trace.gct\n"
    "  gctrail leaks trace.gct --since 2s --top 3 --format json",
    run};
