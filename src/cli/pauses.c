#include "analyze/pauses.h"

#include "cli/analysis.h"

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    gct_analyze_pauses(&analysis.subject, analysis.result);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_pauses_command = {
    "pauses", "TRACE", "Show when the collector stopped the program, and for how long",
    "A pause lasts from the request to stop the threads until they run again, so the\n"
    "concurrent part of a collection is in none. --top keeps the longest.\n"
    "\n"
    "Examples:\n"
    "  gctrail pauses trace.gct\n"
    "  gctrail pauses trace.gct --since 10s --top 5\n"
    "  gctrail pauses trace.gct --format csv > pauses.csv",
    run};
