/* The `heap` command, which shows what a snapshot holds, and the code that it shares with `why`,
 * `leaks`, `diff` and `export`. */
#include "cli/heap.h"

#include "cli/values.h"
#include "report/heap.h"
#include "report/heap_snapshot.h"
#include "report/notice.h"

bool gct_parse_shot(const struct gct_command *command, const char *text, uint64_t *number)
{
    *number = GCT_LAST_SHOT;
    return !text || (gct_parse_count(text, number) && *number != GCT_LAST_SHOT) ||
           gct_refuse(command, "--shot takes the number of a snapshot, from 0, not \"%s\"", text);
}

static gct_snapshot_results *analyse(const struct gct_context *context,
                                     struct gct_snapshot_options options)
{
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    gct_snapshot_results *results = gct_snapshot_results_collect(driver, options);
    gct_driver_run(driver);
    return results;
}

gct_snapshot_results *gct_search_snapshot(const struct gct_context *context,
                                          struct gct_snapshot_options options)
{
    g_autoptr(gct_snapshot_results) first = analyse(context, options);
    if (options.shot != GCT_LAST_SHOT || options.retention.is_address ||
        !gct_has_chosen_graph(first))
        return g_steal_pointer(&first);
    const struct gct_snapshot *last =
        gct_snapshot_at(first->snapshots, first->snapshots->list->len - 1);
    if (last == first->chosen || !last->is_teardown || last->flaw)
        return g_steal_pointer(&first);
    options.shot = last->number;
    g_autoptr(gct_snapshot_results) second = analyse(context, options);
    bool has_more = gct_has_chosen_graph(second) && !second->chosen->flaw &&
                    second->retention->objects.count > first->retention->objects.count;
    return has_more ? g_steal_pointer(&second) : g_steal_pointer(&first);
}

static bool skip_events(void *state, const struct gct_event *events, size_t count)
{
    (void)state, (void)events, (void)count;
    return true;
}

void gct_report_unread_damage(const gct_analysis *analysis)
{
    gct_reader *reader = analysis->context.reader;
    /* A pass reads nothing if the format has none of the kinds that it wants, as with the oldest
     * SGen files. A pass for the first event of any kind makes the reader skim such a file to its
     * end. Damage that shows only then is not why the command cannot answer, so it does not change
     * the exit status. */
    if (gct_reader_info(reader)->ending == GCT_ENDING_UNKNOWN) {
        gct_filter *filter = gct_filter_new();
        gct_filter_set_entries(filter, 0, 0);
        gct_run_pass(&analysis->context,
                     (struct gct_consumer){.filter = filter, .consume = skip_events});
        gct_report_damage(reader, analysis->arguments[0], GCT_EXIT_UNUSABLE);
    }
}

int gct_refuse_trace(const gct_analysis *analysis, const char *reason)
{
    gct_reader *reader = analysis->context.reader;
    gct_tell("%s", reason);
    gct_tell_completeness(reader);
    if (gct_reader_damage_count(reader) > 0)
        return gct_report_damage(reader, analysis->arguments[0], GCT_EXIT_UNUSABLE);
    gct_report_unread_damage(analysis);
    return GCT_EXIT_UNUSABLE;
}

int gct_refuse_shot(const gct_analysis *analysis, const gct_snapshot_set *set, uint64_t number,
                    const char *trace_name)
{
    g_autoptr(gct_result) notices = gct_result_new();
    gct_explain_missing_snapshot(set, number, notices);
    const char *reason = gct_notice_at(notices, 0)->text;
    g_autofree char *named = trace_name ? g_strconcat(trace_name, ": ", reason, NULL) : NULL;
    return gct_refuse_trace(analysis, named ? named : reason);
}

int gct_refuse_graph(const gct_analysis *analysis, const gct_snapshot_results *results)
{
    if (!results->chosen)
        return gct_refuse_shot(analysis, results->snapshots, results->options.shot, NULL);
    g_autoptr(gct_result) notices = gct_result_new();
    gct_explain_missing_graph(results, notices);
    gct_tell("%s", gct_notice_at(notices, 0)->text);
    return GCT_EXIT_UNUSABLE;
}

gct_stack_tree *gct_weigh_snapshot(const struct gct_context *context, uint64_t shot, bool by_site,
                                   struct gct_result *notices)
{
    static const struct gct_path_labels labels = {"(held by no root)", "(root unknown)", "..."};
    struct gct_snapshot_options options = {
        .shot = shot, .weights_by_path = by_site ? NULL : &labels, .weights_by_site = by_site};
    g_autoptr(gct_driver) driver = gct_driver_new(context);
    g_autoptr(gct_snapshot_results) results = gct_snapshot_results_collect(driver, options);
    gct_driver_run(driver);
    gct_report_heap_weights(results, notices);
    return g_steal_pointer(&results->weights.stacks);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_autofree char *shot = NULL;
    const GOptionEntry options[] = {GCT_SHOT_OPTION(&shot), G_OPTION_ENTRY_NULL};
    struct gct_snapshot_options wanted = {.contents = true};
    g_auto(gct_analysis) analysis = {.needs_all_threads = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_shot(command, shot, &wanted.shot) || !gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_snapshot_results) results = gct_snapshot_results_collect(analysis.driver, wanted);
    gct_driver_run(analysis.driver);
    if (!gct_has_chosen_graph(results))
        return gct_refuse_graph(&analysis, results);
    gct_report_heap(results, analysis.result);
    return gct_analysis_show(&analysis, results->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_heap_command = {
    "heap", "TRACE", "Show what a heap snapshot holds, and what retains it",
    "An object retains its own bytes, and those of every object that the roots reach only\n"
    "through it. To record snapshots, use `record --heap` or Mono's `--profile=log:heapshot`.\n"
    "\n"
    "Examples:\n"
    "  gctrail heap trace.gct\n"
    "  gctrail heap trace.gct --shot 0 --top 5\n"
    "  gctrail heap trace.gct --until 30s --format csv",
    run};
