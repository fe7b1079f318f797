/* The `grep` command, which lists the events about an address, a vtable or a type. */
#include "report/grep.h"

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
    /* If the search names nothing, every event is a hit, and there is no point in marking them. */
    analysis->output.marks_hits = search->all && (gct_seeks_addresses_or_vtables(search) ||
                                                  search->kinds->len > 0 || *search->types);
    g_autoptr(gct_grep) grep = gct_stream_grep_rows(analysis->driver, search, &sink);
    gct_report_grep(&analysis->context, grep, analysis->result);
    return gct_analysis_show(analysis, grep->completeness, GCT_EXIT_DONE);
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
        !gct_parse_kinds(analysis.context.reader, kind_names, kinds))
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
    "An event is a hit for an address if it is about an object that contains the\n"
    "address, a slot at the address, or a value equal to it. The name of a type may\n"
    "be in any letter case, may leave out its namespace, and may use * as a wildcard.\n"
    "If you name nothing to find, every event is listed.\n"
    "\n"
    "Each line gives the entry, time, thread, worker and event. A line with -- shows\n"
    "in or after which collection the next hit happened.\n"
    "\n"
    "Examples:\n"
    "  gctrail grep trace.gct 0x7f3a5c400a10\n"
    "  gctrail grep trace.gct --type Node --event copy --top 10\n"
    "  gctrail grep trace.gct 7f3a5c400a10 --all --since 145800 --until 145900",
    run};
