/* The `grep` command, which lists the events about an address, a vtable or a type. */
#include "report/grep.h"

#include "cli/analysis.h"
#include "cli/grep_follow.h"
#include "cli/running/recording.h"
#include "cli/values.h"
#include "report/grep_follow.h"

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

static struct gct_row_sink prepare_output(gct_analysis *analysis, const struct gct_search *search)
{
    const struct gct_presenter *presenter = analysis->presenter;
    /* If the search names nothing, every event is a hit, and there is no point in marking them. */
    analysis->output.marks_hits = search->all && (gct_seeks_addresses_or_vtables(search) ||
                                                  search->kinds->len > 0 || *search->types);
    return (struct gct_row_sink){presenter->begin_rows, presenter->add_row,
                                 presenter->wants_landmarks, &analysis->output};
}

static int search_trace(gct_analysis *analysis, const struct gct_search *search)
{
    const struct gct_row_sink sink = prepare_output(analysis, search);
    g_autoptr(gct_grep) grep = gct_stream_grep_rows(analysis->driver, search, &sink);
    gct_report_grep(&analysis->context, grep, analysis->result);
    return gct_analysis_show(analysis, grep->completeness, GCT_EXIT_DONE);
}

static int search_tail(gct_analysis *analysis, gct_tail *tail, int pid,
                       const struct gct_search *search)
{
    if (gct_tail_is_live(tail)) {
        const struct gct_row_sink sink = prepare_output(analysis, search);
        return gct_follow_search(analysis, tail, pid, search, &sink);
    }
    gct_tail_advance(tail);
    if (!gct_analysis_use_reader(analysis, gct_tail_reader(tail)))
        return GCT_EXIT_UNUSABLE;
    gct_report_nothing_to_follow(gct_tail_reader(tail), analysis->result);
    return search_trace(analysis, search);
}

static int follow_recording(gct_analysis *analysis, char **kind_names,
                            const struct gct_search *search)
{
    g_auto(gct_recording) recording = {0};
    if (!gct_recording_find(analysis->arguments[0], &recording))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_tail) tail = gct_open_tail(recording.path, &analysis->choice);
    if (!tail || !gct_parse_kinds(gct_tail_reader(tail), kind_names, search->kinds))
        return GCT_EXIT_UNUSABLE;
    /* Messages name the trace by this argument. */
    g_free(analysis->arguments[0]);
    analysis->arguments[0] = g_strdup(recording.name);
    if (analysis->presenter == &gct_json_presenter)
        analysis->presenter = &gct_json_line_presenter;
    int status = search_tail(analysis, tail, recording.pid, search);
    /* The tail owns the reader. */
    gct_analysis_detach(analysis);
    analysis->context.reader = NULL;
    return status;
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) vtable_texts = NULL;
    g_auto(GStrv) types = NULL;
    g_auto(GStrv) kind_names = NULL;
    gboolean all = FALSE;
    gboolean follows = FALSE;
    const GOptionEntry options[] = {
        GCT_REPEATED_OPTION("vtable", 0, &vtable_texts, "X", "Find this vtable; repeatable"),
        GCT_REPEATED_OPTION("type", 0, &types, "NAME", "Find this type; repeatable"),
        GCT_REPEATED_OPTION("event", 0, &kind_names, "KIND,...", "Only events of these kinds"),
        GCT_FLAG("all", 0, &all, "Print every event, and mark the hits with *"),
        GCT_FLAG("follow", 'f', &follows, "Go on listing the events of a running program"),
        G_OPTION_ENTRY_NULL};
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) kinds = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_auto(gct_analysis) analysis = {0};
    if (!gct_analysis_parse(&analysis, command, options, arguments, UINT_MAX) ||
        !parse_addresses(command, analysis.arguments + 1, addresses) ||
        !parse_addresses(command, vtable_texts, vtables))
        return GCT_EXIT_UNUSABLE;
    static const char *const no_types[] = {NULL};
    const struct gct_search search = {
        .addresses = addresses,
        .vtables = vtables,
        .kinds = kinds,
        .types = types ? (const char *const *)types : no_types,
        .all = all,
        .max_rows = analysis.top,
    };
    if (follows)
        return follow_recording(&analysis, kind_names, &search);
    if (!gct_analysis_open(&analysis) ||
        !gct_parse_kinds(analysis.context.reader, kind_names, kinds))
        return GCT_EXIT_UNUSABLE;
    return search_trace(&analysis, &search);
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
    "With --follow, TRACE may also be the id of a recording process. The events so far\n"
    "are listed, and then each new one until the recording ends. JSON is one object\n"
    "on each line.\n"
    "\n"
    "Examples:\n"
    "  gctrail grep trace.gct 0x7f3a5c400a10\n"
    "  gctrail grep trace.gct --type Node --event copy --top 10\n"
    "  gctrail grep trace.gct 7f3a5c400a10 --all --since 145800 --until 145900\n"
    "  gctrail grep --follow trace.gct --event collection_begin,collection_end",
    run};
