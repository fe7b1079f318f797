/* The `leaks` command, which says whether the program leaks, and what. */
#include "report/leaks.h"

#include "cli/heap.h"

static int status_of(const gct_leaks *leaks, bool fails)
{
    if (leaks->doubt == GCT_DOUBT_NO_DATA || (fails && leaks->verdict == GCT_VERDICT_UNKNOWN))
        return GCT_EXIT_UNUSABLE;
    return fails && leaks->verdict == GCT_VERDICT_LEAKING ? GCT_EXIT_FINDING : GCT_EXIT_DONE;
}

static int run(const struct gct_command *command, char **arguments)
{
    gboolean fails = false;
    const GOptionEntry options[] = {
        GCT_FLAG("fail", 0, &fails, "Exit 1 if the program leaks, and 2 if that is unknown"),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_snapshot_results) results =
        gct_snapshot_results_collect(analysis.driver, (struct gct_snapshot_options){.leaks = true});
    gct_driver_run(analysis.driver);
    gct_report_leaks(results, analysis.result);
    /* If the trace has what `leaks` needs, the reason for the verdict already blames the scope. */
    if (gct_trace_has(&analysis.context, GCT_EV_sample_check) || results->snapshots->in_trace > 2)
        analysis.scope_is_empty = false;
    int status =
        gct_analysis_show(&analysis, results->completeness, status_of(results->leaks, fails));
    if (results->leaks->doubt == GCT_DOUBT_NO_DATA && status == GCT_EXIT_UNUSABLE)
        gct_report_unread_damage(&analysis);
    return status;
}

const struct gct_command gct_leaks_command = {
    "leaks", "TRACE", "Say whether the program leaks, what, and who allocated it",
    "The verdict is leaking, clean, or unknown with the reason. A trace from plain `record` is\n"
    "enough; with `record --heap`, each leak also has its holders. A capture of Mono's log\n"
    "profiler needs three heap shots. Use --since to skip the program's warm-up.\n"
    "\n"
    "Columns:\n"
    "  Grew by   The bytes that have piled up, with all that the objects hold\n"
    "  Retains   The bytes that only these objects keep alive in the last snapshot\n"
    "  Born      The bytes still alive from each tenth of the run, oldest first. A leak has\n"
    "            survivors from every tenth\n"
    "  Trend     The size in each snapshot, for a trace that has no ages\n"
    "  Age       The median age of the objects\n"
    "  Evidence  clear for a leak; unproven if the objects may be uncollected garbage; unclear\n"
    "            if the growth may have stopped\n"
    "\n"
    "Examples:\n"
    "  gctrail leaks trace.gct\n"
    "  gctrail leaks trace.gct --since 2s --top 3 --format json",
    run};
