/* The `cpu` command, which shows where the CPU time went. */
#include "report/cpu.h"

#include "cli/analysis.h"
#include "cli/values.h"

/* Without --top, the text leaves out the branches of the call tree that have a smaller share. */
#define MIN_SHARE_IN_TEXT 0.01

static const char *const groupings[] = {
    [GCT_CPU_BY_METHOD] = "method", [GCT_CPU_BY_THREAD] = "thread", [GCT_CPU_BY_SITE] = "site",
    [GCT_CPU_BY_LINE] = "line",     [GCT_CPU_BY_STACK] = "stack",   NULL};

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *by = NULL;
    gboolean as_tree = FALSE;
    const GOptionEntry options[] = {
        GCT_FLAG("tree", 0, &as_tree, "Show the call tree"),
        GCT_OPTION("by", 0, &by, "method|site|line|stack|thread", "What each row stands for"),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {0};
    unsigned grouping = GCT_CPU_BY_METHOD;
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_keyword(command, "--by", by, groupings, &grouping))
        return GCT_EXIT_UNUSABLE;
    if (as_tree && grouping != GCT_CPU_BY_METHOD && grouping != GCT_CPU_BY_THREAD) {
        gct_refuse(command, "--tree goes only with --by method or --by thread");
        return GCT_EXIT_UNUSABLE;
    }
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_profile) profile =
        gct_profile_collect(analysis.driver, &(struct gct_profile_options){.cpu = true});
    gct_driver_run(analysis.driver);
    bool is_brief = analysis.presenter == &gct_text_presenter && !analysis.top_given;
    const struct gct_cpu_view view = {.by = (enum gct_cpu_by)grouping,
                                      .as_tree = as_tree,
                                      .min_share = is_brief ? MIN_SHARE_IN_TEXT : 0};
    gct_report_cpu(&analysis.context, profile, &view, analysis.result);
    return gct_analysis_show(&analysis, profile->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_cpu_command = {
    "cpu", "TRACE", "Show where the CPU time went",
    "The trace must be recorded with `--cpu`. Self counts the samples in a function itself.\n"
    "Total also counts those in everything that it called. A name in brackets means that\n"
    "the function is unknown, and gives its module or the nearest symbol instead. The rows\n"
    "[collector], [JIT compiler] and [gctrail] stand for work that is not the program's.\n"
    "`--by site` and `--by line` charge each sample to the innermost frame of your own code.\n"
    "\n"
    "Examples:\n"
    "  gctrail cpu trace.gct\n"
    "  gctrail cpu trace.gct --by line\n"
    "  gctrail cpu trace.gct --tree --by thread",
    run};
