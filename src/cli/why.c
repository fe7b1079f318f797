/* The `why` command, which shows the paths that keep objects alive. */
#include "report/why.h"

#include "cli/heap.h"
#include "cli/values.h"

static bool parse_query(const struct gct_command *command, const char *text,
                        struct gct_retention_query *query)
{
    if (!text || !*text)
        return gct_refuse(command, "name a type or an address, or a variable, after the trace");
    query->text = text;
    query->wants_holders = true;
    query->is_address = gct_parse_address(text, &query->address);
    return true;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *shot = NULL;
    const GOptionEntry options[] = {GCT_SHOT_OPTION(&shot), G_OPTION_ENTRY_NULL};
    struct gct_snapshot_options wanted = {0};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !gct_parse_shot(command, shot, &wanted.shot) ||
        !parse_query(command, analysis.arguments[1], &wanted.retention) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_snapshot_results) results = gct_search_snapshot(&analysis.context, wanted);
    if (!gct_has_chosen_graph(results))
        return gct_refuse_graph(&analysis, results);
    gct_report_why(results, analysis.result);
    /* An incomplete snapshot cannot show that there is no such object. */
    int if_not_found = results->chosen->flaw ? GCT_EXIT_UNUSABLE : GCT_EXIT_FINDING;
    return gct_analysis_show(&analysis, results->completeness,
                             results->retention->objects.count > 0 ? GCT_EXIT_DONE : if_not_found);
}

const struct gct_command gct_why_command = {
    "why", "TRACE TYPE|VARIABLE|ADDRESS", "Show the paths from roots that keep objects alive",
    "Objects whose shortest paths look alike share one row, in which ... stands for the middle\n"
    "of a list or tree. An address may point inside its object. A type's namespace or angle\n"
    "brackets may be left out, and * and ? are wildcards. A variable of a Guile module stands\n"
    "for its value. The exit status is 1 if the snapshot is whole and has no such object.\n"
    "\n"
    "If independent routes hold the objects, a second table lists up to 8 of them, with the\n"
    "root or field at which to cut each, and the memory that this would free.\n"
    "\n"
    "Examples:\n"
    "  gctrail why trace.gct Ticket\n"
    "  gctrail why trace.gct 'List<*>' --shot 1 --top 3\n"
    "  gctrail why trace.gct 0x7f3a5c400a10",
    run};
