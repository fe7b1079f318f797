/* The `info` command, which says what a trace holds. */
#include "report/info.h"

#include "cli/analysis.h"

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_info) info = gct_info_collect(analysis.driver);
    g_autoptr(gct_unsampled) unsampled = gct_unsampled_collect(analysis.driver);
    gct_driver_run(analysis.driver);
    gct_report_info(&analysis.context, info, unsampled, analysis.result);
    return gct_analysis_show(&analysis, info->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_info_command = {
    "info", "TRACE", "Say what a trace holds, and whether it is complete",
    "This command reads every event, so it also finds any damage to the file.\n"
    "\n"
    "Examples:\n"
    "  gctrail info trace.gct\n"
    "  ssh server cat trace.gct.zst | gctrail info - --format json",
    run};
