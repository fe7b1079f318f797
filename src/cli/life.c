#include "analyze/life/life.h"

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
    const GOptionEntry options[] = {GCT_FLAG("all", 0, &all, "Fold nothing in the text"),
                                    G_OPTION_ENTRY_NULL};
    struct gct_life_query query = {.entry = UINT64_MAX};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !parse_query(command, analysis.arguments[1], &query) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    query.folds = !all && analysis.presenter == &gct_text_presenter;
    bool found = gct_analyze_life(&analysis.subject, &query, analysis.result);
    return gct_analysis_show(&analysis, found ? GCT_EXIT_DONE : GCT_EXIT_FINDING);
}

const struct gct_command gct_life_command = {
    "life", "TRACE ADDRESS[@ENTRY]", "Tell an object's story, from its birth through every move",
    "The address may be any that the object has had, and may point inside it. Addresses are\n"
    "reused, so it means the last object there, or the last by the entry given; the others\n"
    "are listed. The exit status is 1 if there was none. It takes `record --level objects`,\n"
    "or a heavy build of SGen.\n"
    "\n"
    "Examples:\n"
    "  gctrail life trace.gct 0x7f3a5c400a10\n"
    "  gctrail life trace.gct 7f3a5c400a10@145851 --all",
    run};
