#include "analyze/allocs.h"

#include "cli/analysis.h"

static bool parse_grouping(const struct gct_command *command, const char *word,
                           enum gct_allocs_by *by)
{
    if (!word || g_ascii_strcasecmp(word, "type") == 0)
        *by = GCT_ALLOCS_BY_TYPE;
    else if (g_ascii_strcasecmp(word, "site") == 0)
        *by = GCT_ALLOCS_BY_SITE;
    else if (g_ascii_strcasecmp(word, "thread") == 0)
        *by = GCT_ALLOCS_BY_THREAD;
    else
        return gct_refuse(command, "--by takes type, site or thread, not \"%s\"", word);
    return true;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *word = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("by", 0, &word, "type|site|thread", "Split each type by site or by thread"),
        G_OPTION_ENTRY_NULL};
    enum gct_allocs_by by = GCT_ALLOCS_BY_TYPE;
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !parse_grouping(command, word, &by) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    gct_analyze_allocs(&analysis.subject, by, analysis.result);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_allocs_command = {
    "allocs", "TRACE", "Show what was allocated, and by whom",
    "Figures are exact for `record --level objects`, and by site for `record --stacks all`.\n"
    "Otherwise they are estimated from samples, and marked so.\n"
    "\n"
    "Examples:\n"
    "  gctrail allocs trace.gct\n"
    "  gctrail allocs trace.gct --by site --top 10\n"
    "  gctrail allocs trace.gct --thread Main --until 2s --format json",
    run};
