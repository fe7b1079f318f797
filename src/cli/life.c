/* The command `life`, which shows what happened to the object at an address. */
#include "report/life.h"

#include "analyze/replay/life/sampled_object.h"
#include "cli/heap.h"
#include "cli/values.h"
#include "report/notice.h"

/* Sets `*is_name` if the text is no address, so that it may name a type or a variable. */
static bool parse_query(const struct gct_command *command, const char *text,
                        struct gct_life_query *query, bool *is_name)
{
    if (!text)
        return gct_refuse(command, "name an address, a type or a variable after the trace");
    g_auto(GStrv) parts = g_strsplit(text, "@", 2);
    *is_name = !parts[0] || !gct_parse_address(parts[0], &query->address);
    if (*is_name)
        return (parts[0] && *parts[0] && !g_ascii_isdigit(*text)) ||
               gct_refuse(command, "\"%s\" is not an address of up to 16 hex digits", text);
    return !parts[1] || gct_parse_count(parts[1], &query->entry) ||
           gct_refuse(command, "@ takes the number of an entry, not \"%s\"", parts[1]);
}

/* Points the query at an object that `why` would find for this name. Returns the exit status, which
 * is GCT_EXIT_DONE if there is one. */
static int look_up_name(gct_analysis *analysis, const char *name, struct gct_life_query *query)
{
    g_autoptr(gct_snapshot_results) results = gct_search_snapshot(
        &analysis->context,
        (struct gct_snapshot_options){.shot = GCT_LAST_SHOT, .retention.text = name});
    if (!gct_has_chosen_graph(results)) {
        gct_tell("\"%s\" is not an address, and only a snapshot can give an object for a name",
                 name);
        return gct_refuse_graph(analysis, results);
    }
    const struct gct_snapshot *snapshot = results->chosen;
    const gct_retention *retention = results->retention;
    struct gct_cell shot = GCT_CELL(ID, u, snapshot->number);
    if (retention->paths->len == 0) {
        GCT_ADD_NOTICE(analysis->result, NO_OBJECT_OF_TYPE, shot, gct_text_cell(name));
        return gct_analysis_show(analysis, results->completeness,
                                 snapshot->flaw ? GCT_EXIT_UNUSABLE : GCT_EXIT_FINDING);
    }
    const struct gct_retention_path *path =
        &g_array_index(retention->paths, struct gct_retention_path, 0);
    uint64_t sample = retention->objects.count > 1
                          ? gct_find_sampled_object(&analysis->context, snapshot->first_entry,
                                                    snapshot->last_entry, path->type)
                          : 0;
    query->address = sample ? sample : path->example;
    query->entry = snapshot->last_entry;
    if (retention->objects.count > 1)
        GCT_ADD_NOTICE(analysis->result, ONE_OF_MANY, shot,
                       GCT_CELL(COUNT, u, retention->objects.count), gct_text_cell(name));
    return GCT_EXIT_DONE;
}

static int run(const struct gct_command *command, char **arguments)
{
    gboolean all = FALSE;
    const GOptionEntry options[] = {
        GCT_FLAG("all", 0, &all, "List every event and object, even if they repeat"),
        G_OPTION_ENTRY_NULL};
    struct gct_life_query query = {.entry = UINT64_MAX};
    bool is_name = false;
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 1) ||
        !parse_query(command, analysis.arguments[1], &query, &is_name) ||
        !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    int status = is_name ? look_up_name(&analysis, analysis.arguments[1], &query) : GCT_EXIT_DONE;
    if (status != GCT_EXIT_DONE)
        return status;
    query.folds = !all && analysis.presenter == &gct_text_presenter;
    gct_life *life = gct_life_collect(analysis.driver, query);
    gct_driver_run(analysis.driver);
    gct_report_life(&analysis.context, life, analysis.result);
    struct gct_completeness completeness = life->completeness;
    status = life->chosen ? GCT_EXIT_DONE : GCT_EXIT_FINDING;
    /* An unfolded history can be large, and printing takes memory too. */
    gct_life_free(life);
    return gct_analysis_show(&analysis, completeness, status);
}

const struct gct_command gct_life_command = {
    "life", "TRACE ADDRESS[@ENTRY]|NAME", "Show what happened to an object, from its allocation on",
    "ADDRESS may be any address that the object has had, and may point inside it. Addresses\n"
    "are reused, so `life` takes the last object that was there up to ENTRY. Without ENTRY it\n"
    "takes one that has gone but that a live slot still refers to, or else the very last. It\n"
    "lists the others, and says what still pointed at the object when it died or moved away.\n"
    "The exit status is 1 if no object was there.\n"
    "\n"
    "NAME is a type or a variable, as for `why`. `life` then takes one such object from the\n"
    "last snapshot, if possible one whose allocation was sampled.\n"
    "\n"
    "The trace must come from `record --level objects`, or from SGen built with\n"
    "SGEN_HEAVY_BINARY_PROTOCOL.\n"
    "\n"
    "Examples:\n"
    "  gctrail life trace.gct 0x7f3a5c400a10\n"
    "  gctrail life trace.gct 7f3a5c400a10@145851 --all",
    run};
