#include "cli/heap.h"

#include "analyze/snapshot/contents.h"
#include "cli/values.h"

#include <inttypes.h>

bool gct_parse_shot(const struct gct_command *command, const char *text, uint64_t *number)
{
    *number = GCT_LAST_SHOT;
    return !text || (gct_parse_count(text, number) && *number != GCT_LAST_SHOT) ||
           gct_refuse(command, "--shot takes the number of a snapshot, from 0, not \"%s\"", text);
}

int gct_refuse_trace(const gct_analysis *analysis, const char *reason)
{
    gct_tell("%s", reason);
    gct_tell_completeness(analysis->subject.reader);
    return gct_report_damage(analysis->subject.reader, analysis->arguments[0], GCT_EXIT_UNUSABLE);
}

int gct_refuse_shot(const gct_analysis *analysis, const gct_snapshots *snapshots, uint64_t number)
{
    g_autofree char *reason = gct_snapshots_explain_lack(snapshots, number);
    return gct_refuse_trace(analysis, reason);
}

gct_graph *gct_load_shot(const gct_analysis *analysis, const gct_snapshots *snapshots,
                         uint64_t number, int *status)
{
    struct gct_snapshot *snapshot = gct_snapshots_choose(snapshots, number);
    if (!snapshot) {
        *status = gct_refuse_shot(analysis, snapshots, number);
        return NULL;
    }
    gct_graph *graph = gct_graph_load(snapshots, snapshot);
    if (!graph) {
        gct_tell("snapshot %" PRIu32 " cannot be read: %s", snapshot->number,
                 gct_snapshot_flaw_text(snapshot));
        *status = GCT_EXIT_UNUSABLE;
    }
    gct_snapshots_tell_of_choice(snapshots, number, analysis->result);
    return graph;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *shot = NULL;
    const GOptionEntry options[] = {GCT_SHOT_OPTION(&shot), G_OPTION_ENTRY_NULL};
    uint64_t number = 0;
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_shot(command, shot, &number) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    int status = GCT_EXIT_DONE;
    g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(&analysis.subject);
    g_autoptr(gct_graph) graph = gct_load_shot(&analysis, snapshots, number, &status);
    if (!graph)
        return status;
    gct_analyze_heap(snapshots, graph, analysis.result);
    return gct_analysis_show(&analysis, status);
}

const struct gct_command gct_heap_command = {
    "heap", "TRACE", "Show what a heap snapshot holds, and what retains it",
    "An object retains itself and all that no root reaches without it. It takes\n"
    "`record --heap`, or Mono's `--profile=log:heapshot`.\n"
    "\n"
    "Examples:\n"
    "  gctrail heap trace.gct\n"
    "  gctrail heap trace.gct --shot 0 --top 5\n"
    "  gctrail heap trace.gct --until 30s --format csv",
    run};
