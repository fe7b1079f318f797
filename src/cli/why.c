/* The `why` command, which shows the paths that keep objects alive. */
#include "analyze/snapshot/why.h"

#include "cli/heap.h"
#include "cli/values.h"

static bool parse_query(const struct gct_command *command, const char *text,
                        struct gct_why_query *query)
{
    if (!text || !*text)
        return gct_refuse(command, "name a type or an address after the trace");
    query->type = text;
    query->is_address = gct_parse_address(text, &query->address);
    return true;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *shot = NULL;
    const GOptionEntry options[] = {GCT_SHOT_OPTION(&shot), G_OPTION_ENTRY_NULL};
    uint64_t number = 0;
    struct gct_why_query query = {0};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !gct_parse_shot(command, shot, &number) ||
        !parse_query(command, analysis.arguments[1], &query) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    int status = GCT_EXIT_DONE;
    g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(&analysis.subject);
    g_autoptr(gct_graph) graph = gct_load_shot(&analysis, snapshots, number, &status);
    if (!graph)
        return status;
    bool found = gct_analyze_why(snapshots, graph, &query, analysis.result);
    /* An incomplete snapshot cannot show that there is no such object. */
    int if_not_found = graph->snapshot->flaw ? GCT_EXIT_UNUSABLE : GCT_EXIT_FINDING;
    return gct_analysis_show(&analysis, found ? GCT_EXIT_DONE : if_not_found);
}

const struct gct_command gct_why_command = {
    "why", "TRACE TYPE|ADDRESS", "Show the paths from roots that keep objects alive",
    "Objects whose shortest paths look alike make one row, and ... stands for the middle of a\n"
    "list or tree. An address may point inside its object. A type may lack its namespace, and\n"
    "have * and ? as wildcards. The exit status is 1 if a whole snapshot has no such object.\n"
    "\n"
    "Examples:\n"
    "  gctrail why trace.gct Ticket\n"
    "  gctrail why trace.gct 'List<*>' --shot 1 --top 3\n"
    "  gctrail why trace.gct 0x7f3a5c400a10",
    run};
