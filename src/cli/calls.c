#include "analyze/calls.h"

#include "cli/analysis.h"

static bool parse_order(const struct gct_command *command, const char *word, const char **key)
{
    if (!word || g_ascii_strcasecmp(word, "total") == 0)
        *key = "total_ns";
    else if (g_ascii_strcasecmp(word, "self") == 0)
        *key = "self_ns";
    else if (g_ascii_strcasecmp(word, "calls") == 0)
        *key = "calls";
    else
        return gct_refuse(command, "--sort takes total, self or calls, not \"%s\"", word);
    return true;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *word = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("sort", 0, &word, "total|self|calls", "The order of the methods"),
        G_OPTION_ENTRY_NULL};
    const char *key = NULL;
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !parse_order(command, word, &key) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    bool found = gct_analyze_calls(&analysis.subject, analysis.arguments[1], key, analysis.result);
    return gct_analysis_show(&analysis, found ? GCT_EXIT_DONE : GCT_EXIT_FINDING);
}

const struct gct_command gct_calls_command = {
    "calls", "TRACE [METHOD]", "Show how often each method was called, and for how long",
    "It takes `record --calls`. Times are by the wall clock; a recursive method's total counts\n"
    "once. With a METHOD, it shows that one's callers and callees; the name may leave out the\n"
    "class and signature, and takes * as a wildcard.\n"
    "\n"
    "Examples:\n"
    "  gctrail calls trace.gct\n"
    "  gctrail calls trace.gct --sort self --thread Main --top 10",
    run};
