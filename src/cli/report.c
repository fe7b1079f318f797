#include "analyze/report/report.h"

#include "cli/analysis.h"

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    gct_analyze_report(&analysis.subject, analysis.result);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_report_command = {
    "report", "TRACE", "Sum a trace up: the headlines, then a section for each kind of event",
    "Sections that the trace has nothing for are left out of the text. JSON has them all, as\n"
    "arrays in the summary.\n"
    "\n"
    "Examples:\n"
    "  gctrail report trace.gct\n"
    "  gctrail report trace.gct --since 10ms --top 5",
    run};
