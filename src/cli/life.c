/* The command `life`, which shows what happened to the object at an address. */
#include "report/life.h"
#include "cli/analysis.h"
#include "cli/values.h"

static bool parse_query(const struct gct_command *command, const char *text,
                        struct gct_life_query *query)
{
    if (!text)
        return gct_refuse(command, "name an address after the trace");
    g_auto(GStrv) parts = g_strsplit(text, "@", 2);
    if (!parts[0] || !gct_parse_address(parts[0], &query->address))
        return gct_refuse(command, "\"%s\" is not an address of up to 16 hex digits", text);
    return !parts[1] || gct_parse_count(parts[1], &query->entry) ||
           gct_refuse(command, "@ takes the number of an entry, not \"%s\"", parts[1]);
}

static int run(const struct gct_command *command, char **arguments)
{
    gboolean all = FALSE;
    const GOptionEntry options[] = {
        GCT_FLAG("all", 0, &all, "List every event and object, even if they repeat"),
        G_OPTION_ENTRY_NULL};
    struct gct_life_query query = {.entry = UINT64_MAX};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !parse_query(command, analysis.arguments[1], &query) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    query.folds = !all && analysis.presenter == &gct_text_presenter;
    gct_life *life = gct_life_collect(analysis.driver, query);
    gct_driver_run(analysis.driver);
    gct_report_life(&analysis.context, life, analysis.result);
    struct gct_completeness completeness = life->completeness;
    int status = life->chosen ? GCT_EXIT_DONE : GCT_EXIT_FINDING;
    /* An unfolded history can be large, and printing takes memory too. */
    gct_life_free(life);
    return gct_analysis_show(&analysis, completeness, status);
}

const struct gct_command gct_life_command = {
    "life", "TRACE ADDRESS[@ENTRY]", "Show what happened to an object, from its allocation on",
    "ADDRESS may be any address that the object has had, and may point inside it. Addresses\n"
    "are reused, so `life` takes the last object that was there, or the last one up to ENTRY,\n"
    "and lists the others. The exit status is 1 if no object was there.\n"
    "\n"
    "The trace must come from `record --level objects`, or from SGen built with\n"
    "SGEN_HEAVY_BINARY_PROTOCOL.\n"
    "\n"
    "Examples:\n"
    "  gctrail life trace.gct 0x7f3a5c400a10\n"
    "  gctrail life trace.gct 7f3a5c400a10@145851 --all",
    run};
