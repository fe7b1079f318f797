#include "analyze/cpu.h"

#include "cli/analysis.h"

#define LEAST_SHARE_IN_TEXT 0.01

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *by = NULL;
    gboolean as_tree = FALSE;
    const GOptionEntry options[] = {
        GCT_FLAG("tree", 0, &as_tree, "Show the call tree"),
        GCT_OPTION("by", 0, &by, "method|thread", "Split the rows by thread"), G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0))
        return GCT_EXIT_UNUSABLE;
    bool by_thread = by && g_ascii_strcasecmp(by, "thread") == 0;
    if (by && !by_thread && g_ascii_strcasecmp(by, "method") != 0) {
        gct_refuse(command, "--by takes method or thread, not \"%s\"", by);
        return GCT_EXIT_UNUSABLE;
    }
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    bool is_brief = analysis.presenter == &gct_text_presenter && !analysis.top_given;
    gct_analyze_cpu(
        &analysis.subject,
        &(struct gct_cpu_options){by_thread, as_tree, is_brief ? LEAST_SHARE_IN_TEXT : 0},
        analysis.result);
    return gct_analysis_show(&analysis, GCT_EXIT_DONE);
}

const struct gct_command gct_cpu_command = {
    "cpu", "TRACE", "Show where the CPU time went",
    "It takes `record --cpu`. Self is the samples in a function itself, and Total those in it\n"
    "or in anything that it called. A name in brackets is not a function's: it is a module, or\n"
    "the nearest symbol.\n"
    "\n"
    "Examples:\n"
    "  gctrail cpu trace.gct\n"
    "  gctrail cpu trace.gct --tree --by thread",
    run};
