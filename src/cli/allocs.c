/* The `allocs` command, which shows what was allocated. */
#include "report/allocs.h"

#include "cli/analysis.h"
#include "cli/values.h"

static const char *const groupings[GCT_ALLOCS_GROUPINGS + 1] = {[GCT_ALLOCS_BY_TYPE] = "type",
                                                                [GCT_ALLOCS_BY_SITE] = "site",
                                                                [GCT_ALLOCS_BY_THREAD] = "thread",
                                                                [GCT_ALLOCS_BY_LINE] = "line",
                                                                [GCT_ALLOCS_BY_STACK] = "stack"};

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *word = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("by", 0, &word, "type|site|line|stack|thread", "What a row stands for"),
        G_OPTION_ENTRY_NULL};
    unsigned by = GCT_ALLOCS_BY_TYPE;
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_keyword(command, "--by", word, groupings, &by) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    struct gct_profile_options parts = {0};
    parts.allocations[by] = true;
    g_autoptr(gct_profile) profile = gct_profile_collect(analysis.driver, &parts);
    gct_driver_run(analysis.driver);
    gct_report_allocs(&analysis.context, profile->allocations[by], analysis.result);
    return gct_analysis_show(&analysis, profile->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_allocs_command = {
    "allocs", "TRACE", "Show what was allocated, and by whom",
    "The totals are exact if the trace was recorded with `--level objects`. The split by\n"
    "site, line or stack is exact if it was recorded with `--stacks all`. Otherwise the\n"
    "figures are estimated from samples, and the output says so.\n"
    "\n"
    "Examples:\n"
    "  gctrail allocs trace.gct\n"
    "  gctrail allocs trace.gct --by site --top 10\n"
    "  gctrail allocs trace.gct --by line\n"
    "  gctrail allocs trace.gct --thread Main --until 2s --format json",
    run};
