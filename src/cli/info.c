#include "analyze/info.h"

#include "cli/analysis.h"

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    gct_analyze_info(&analysis.subject, analysis.result);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_info_command = {
    "info", "TRACE", "Say what a trace holds, and whether it is whole",
    "It reads every event, so it finds any damage.\n"
    "\n"
    "Examples:\n"
    "  gctrail info trace.gct\n"
    "  ssh server cat trace.gct.zst | gctrail info - --format json",
    run};
