#include "analyze/grep.h"

#include "cli/analysis.h"
#include "cli/values.h"

static bool parse_addresses(const struct gct_command *command, char **texts, GArray *addresses)
{
    for (; texts && *texts; texts++) {
        uint64_t address = 0;
        if (!gct_parse_address(*texts, &address))
            return gct_refuse(command, "\"%s\" is not an address of up to 16 hex digits", *texts);
        g_array_append_val(addresses, address);
    }
    return true;
}

static int search_trace(gct_analysis *analysis, const struct gct_search *search)
{
    const struct gct_presenter *presenter = analysis->presenter;
    const struct gct_row_sink sink = {presenter->begin_rows, presenter->add_row,
                                      presenter->wants_landmarks, &analysis->output};
    /* With nothing to find every event is a hit, and marks would say nothing. */
    analysis->output.marks_hits =
        search->all && (search->addresses->len > 0 || search->vtables->len > 0 ||
                        search->kinds->len > 0 || *search->types);
    gct_analyze_grep(&analysis->subject, search, &sink, analysis->result);
    return gct_analysis_show(analysis, GCT_EXIT_DONE);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) vtable_texts = NULL;
    g_auto(GStrv) types = NULL;
    g_auto(GStrv) kind_names = NULL;
    gboolean all = FALSE;
    const GOptionEntry options[] = {
        GCT_REPEATED_OPTION("vtable", 0, &vtable_texts, "X", "Find this vtable; repeatable"),
        GCT_REPEATED_OPTION("type", 0, &types, "NAME", "Find this type; repeatable"),
        GCT_REPEATED_OPTION("event", 0, &kind_names, "KIND,...", "Only events of these kinds"),
        GCT_FLAG("all", 0, &all, "Print every event, and mark the hits with *"),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, UINT_MAX) ||
        !parse_addresses(command, analysis.arguments + 1, addresses) ||
        !parse_addresses(command, vtable_texts, vtables) || !gct_analysis_open(&analysis) ||
        !gct_parse_kinds(analysis.subject.reader, kind_names, kinds))
        return GCT_EXIT_UNUSABLE;
    static const char *const no_types[] = {NULL};
    return search_trace(&analysis, &(struct gct_search){
                                       .addresses = addresses,
                                       .vtables = vtables,
                                       .kinds = kinds,
                                       .types = types ? (const char *const *)types : no_types,
                                       .all = all,
                                       .max_rows = analysis.top,
                                   });
}

const struct gct_command gct_grep_command = {
    "grep", "TRACE [ADDRESS...]", "List the events about an address, a vtable or a type",
    "An address hits an object that contains it, a slot at it, or a value equal to it.\n"
    "Names ignore letter case and namespace, and take * as a wildcard. With nothing to\n"
    "find, it lists every event. A line holds the entry, time, thread, worker and event;\n"
    "lines with -- say which collection the next hit is in or after.\n"
    "\n"
    "Examples:\n"
    "  gctrail grep trace.gct 0x7f3a5c400a10\n"
    "  gctrail grep trace.gct --type Node --event copy --top 10\n"
    "  gctrail grep trace.gct 7f3a5c400a10 --all --since 145800 --until 145900",
    run};
