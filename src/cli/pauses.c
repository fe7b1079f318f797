/* The `pauses` command, which shows when the collector stopped the program. */
#include "report/pauses.h"

#include "analyze/survivors/explained_pauses.h"
#include "cli/many/many_traces.h"
#include "report/merged_pauses.h"
#include "report/notice.h"

/* The notices of one of many traces are found with a report that has at most this many rows. */
#define ROWS_FOR_NOTICES 20U

struct request {
    gboolean follows_objects;
    size_t most_rows;
};

static gct_explained_pauses *find_and_report(gct_analysis *analysis, bool follows_objects,
                                             size_t most_rows)
{
    gct_explained_pauses *explained = gct_find_explained_pauses(analysis->driver, follows_objects);
    bool is_text = analysis->presenter == &gct_text_presenter;
    struct gct_pause_report_options options = {.most_rows = most_rows,
                                               .survivors = explained->survivors,
                                               .is_narrow = is_text,
                                               .defers_rows = !is_text};
    gct_report_pauses(&analysis->context, explained->pauses, options, analysis->result);
    if (explained->skips_survivors)
        GCT_ADD_NOTICE(analysis->result, SURVIVORS_SKIPPED);
    return explained;
}

static void *analyse(gct_analysis *one, const void *options, struct gct_completeness *completeness)
{
    const struct request *request = options;
    g_autoptr(gct_explained_pauses) explained =
        find_and_report(one, request->follows_objects, ROWS_FOR_NOTICES);
    if (!gct_has_pause_count(explained->pauses))
        GCT_ADD_NOTICE(one->result, PAUSES_NOT_COUNTED);
    *completeness = explained->pauses->completeness;
    return gct_reduce_pauses(explained->pauses, explained->survivors, request->most_rows);
}

static void *new_total(const void *options)
{
    return gct_merged_pauses_new(((const struct request *)options)->most_rows);
}

static void free_merged(void *merged)
{
    gct_merged_pauses_free(merged);
}

static void add(void *total, const struct gct_process *process, void *part)
{
    gct_merged_pauses_add(total, part, process);
}

static void report(void *total, const GPtrArray *processes, gct_analysis *analysis)
{
    gct_merged_pauses_finish(total);
    struct gct_merged_pause_options view = {.by_process = analysis->by_process,
                                            .is_for_text =
                                                analysis->presenter == &gct_text_presenter};
    gct_report_merged_pauses(total, processes, view, analysis->result);
}

static int run(const struct gct_command *command, char **arguments)
{
    static const struct gct_merger merger = {.analyse = analyse,
                                             .new_total = new_total,
                                             .add = add,
                                             .report = report,
                                             .free = free_merged};
    struct request request = {0};
    g_auto(GStrv) by = NULL;
    const GOptionEntry own[] = {
        GCT_GROUPING_OPTION(&by, "process", "Give a row to each process, and not to each pause"),
        GCT_FLAG("survivors", 0, &request.follows_objects,
                 "Count what survived each pause, even in a long trace of every object"),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.takes_many = true};
    if (!gct_analysis_parse(&analysis, command, own, arguments, 0) ||
        !gct_parse_grouping(&analysis, by, (const char *const[]){NULL}, &(unsigned){0}))
        return GCT_EXIT_UNUSABLE;
    request.most_rows = analysis.by_process ? 0 : gct_analysis_most_rows(&analysis);
    analysis.choice.is_read_briefly = !request.follows_objects;
    if (gct_analysis_is_merged(&analysis))
        return gct_merge_traces(&analysis, &merger, &request);
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_explained_pauses) explained =
        find_and_report(&analysis, request.follows_objects, request.most_rows);
    return gct_analysis_show(&analysis, explained->pauses->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_pauses_command = {
    "pauses", "TRACE...", "Show when the collector stopped the program, and for how long",
    "A pause lasts from the request to stop the threads until they run again. Work\n"
    "that the collector does while the program runs is not part of any pause.\n"
    "With --top N, only the N longest pauses are listed. The keys that begin with\n"
    "program_ leave out snapshots, and the pauses that the recorder asked for.\n"
    "\n"
    "Several traces, or a folder, are read as one. The percentiles then come from all\n"
    "their pauses.\n"
    "\n"
    "Examples:\n"
    "  gctrail pauses trace.gct\n"
    "  gctrail pauses trace.gct --since 10s --top 5\n"
    "  gctrail pauses trace.gct --since 4711 --until 4711\n"
    "  gctrail pauses trace.gct --format csv > pauses.csv\n"
    "  gctrail pauses traces/ --by process",
    run};
