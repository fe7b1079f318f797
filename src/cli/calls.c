/* The `calls` command, which shows how often each method was called and for how long. */
#include "report/calls.h"

#include "cli/analysis.h"
#include "cli/values.h"

static const char *const orders[] = {
    [GCT_BY_TOTAL_TIME] = "total", [GCT_BY_SELF_TIME] = "self", [GCT_BY_CALLS] = "calls", NULL};

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *word = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("sort", 0, &word, "total|self|calls", "Sort the methods by this column"),
        G_OPTION_ENTRY_NULL};
    unsigned order = GCT_BY_TOTAL_TIME;
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !gct_parse_keyword(command, "--sort", word, orders, &order) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    const char *method = analysis.arguments[1];
    const struct gct_profile_options parts = {
        .calls = true, .stacks = method ? GCT_STACKS_OF_CALLERS : GCT_NO_STACKS};
    g_autoptr(gct_profile) profile = gct_profile_collect(analysis.driver, &parts);
    gct_driver_run(analysis.driver);
    bool found = gct_report_calls(&analysis.context, profile, method, order, analysis.result);
    return gct_analysis_show(&analysis, profile->completeness,
                             found ? GCT_EXIT_DONE : GCT_EXIT_FINDING);
}

const struct gct_command gct_calls_command = {
    "calls", "TRACE [METHOD]", "Show how often each method was called, and for how long",
    "The trace must be recorded with `--calls`. Times are wall-clock times, and the total\n"
    "of a recursive method counts each moment once.\n"
    "\n"
    "If you name a METHOD, the command shows its callers and callees. The name may leave\n"
    "out the class and the signature, and may use * as a wildcard.\n"
    "\n"
    "Examples:\n"
    "  gctrail calls trace.gct\n"
    "  gctrail calls trace.gct --sort self --thread Main --top 10",
    run};
