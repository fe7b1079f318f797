/* The `diff` command, which compares traces or snapshots and can fail on growth. */
#include "report/diff.h"

#include "base/units.h"
#include "cli/heap.h"
#include "cli/values.h"
#include "report/notice.h"

#include <string.h>

static bool parse_limit(const struct gct_command *command, const char *text,
                        struct gct_diff_limit *limit)
{
    if (!text)
        return true;
    uint64_t bytes = 0;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end > text && (size_t)(end - text) == strspn(text, "0123456789.") && strcmp(end, "%") == 0)
        *limit = (struct gct_diff_limit){true, true, number};
    else if (gct_parse_size(text, &bytes))
        *limit = (struct gct_diff_limit){true, false, (double)bytes};
    return limit->is_set ||
           gct_refuse(command,
                      "--fail-above takes a size such as 10M, or a percentage such as "
                      "5%%, not \"%s\"",
                      text);
}

static bool parse_shots(const struct gct_command *command, char **texts, bool is_one_trace,
                        uint64_t numbers[2])
{
    guint count = texts ? g_strv_length(texts) : 0;
    if (count > 2)
        return gct_refuse(command, "--shot can be given twice at most");
    const char *first = count > 0 ? texts[0] : NULL;
    const char *second = is_one_trace ? NULL : first;
    return gct_parse_shot(command, first, &numbers[0]) &&
           gct_parse_shot(command, count == 2 ? texts[1] : second, &numbers[1]);
}

/* Opens the second trace with the options that were parsed for the first. */
static bool parse_grouping(const struct gct_command *command, const char *word,
                           enum gct_allocs_by *by)
{
    static const char *const words[] = {"type", "site", "line", "stack", NULL};
    static const enum gct_allocs_by groupings[] = {GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_SITE,
                                                   GCT_ALLOCS_BY_LINE, GCT_ALLOCS_BY_STACK};
    unsigned index = 0;
    bool is_known = gct_parse_keyword(command, "--by", word, words, &index);
    *by = groupings[index];
    return is_known;
}

static bool open_second(const gct_analysis *first, gct_analysis *second)
{
    if (strcmp(first->arguments[0], "-") == 0 && strcmp(first->arguments[1], "-") == 0)
        return gct_refuse(first->command, "standard input can be only one of the traces");
    second->command = first->command;
    second->arguments = g_strdupv(first->arguments + 1);
    second->choice = (struct gct_trace_choice){.dialect = g_strdup(first->choice.dialect),
                                               .layout = g_strdup(first->choice.layout)};
    second->skipped_frames = g_strdupv(first->skipped_frames);
    second->context.scope = first->context.scope;
    return gct_analysis_open(second);
}

struct request {
    enum gct_allocs_by by;
    struct gct_diff_limit limit;
};

/* Compares the sides and prints the result. `count` is the number of traces, 1 or 2. */
static int show(gct_analysis *analyses, size_t count, const struct gct_diff_source sources[2],
                struct request request)
{
    g_autoptr(gct_diff) diff = gct_diff_of(sources, request.by, request.limit);
    const char *const names[2] = {analyses[0].arguments[0], analyses[count - 1].arguments[0]};
    gct_report_diff(diff, names, analyses[0].result);
    if (!gct_analysis_print(&analyses[0]))
        return GCT_EXIT_UNUSABLE;
    int status = gct_is_above_limit(diff) ? GCT_EXIT_FINDING : GCT_EXIT_DONE;
    for (size_t side = 0; side < count; side++)
        status = gct_report_damage(analyses[side].context.reader, names[side], status);
    return diff->obstacle ? GCT_EXIT_UNUSABLE : status;
}

static gct_snapshot_set *find_snapshots(const gct_analysis *analysis)
{
    gct_snapshot_set *set = gct_snapshot_set_collect(analysis->driver, NULL, NULL);
    gct_driver_run(analysis->driver);
    return set;
}

static struct gct_diff_source choose_source(const gct_snapshot_set *set, uint64_t number)
{
    struct gct_diff_source source = {.snapshots = set,
                                     .snapshot = gct_choose_snapshot(set, number),
                                     .is_default = number == GCT_LAST_SHOT};
    if (source.snapshot && number == GCT_LAST_SHOT)
        source.is_substitute = source.snapshot != gct_find_snapshot(set, GCT_LAST_SHOT) ||
                               !gct_completeness_of(set->context).end_is_recorded;
    return source;
}

/* Chooses the earlier side within one trace, when --shot does not name it. */
static struct gct_diff_source choose_first_source(const gct_snapshot_set *set)
{
    struct gct_snapshot *first = gct_choose_first_snapshot(set);
    return (struct gct_diff_source){.snapshots = set,
                                    .snapshot = first,
                                    .is_substitute =
                                        first != gct_snapshot_at(set, 0) ||
                                        !gct_completeness_of(set->context).start_is_kept};
}

static int compare_traces(gct_analysis analyses[2], const uint64_t numbers[2],
                          struct request request)
{
    g_autoptr(gct_snapshot_set) before = find_snapshots(&analyses[0]);
    g_autoptr(gct_snapshot_set) after = find_snapshots(&analyses[1]);
    struct gct_diff_source sources[2] = {choose_source(before, numbers[0]),
                                         choose_source(after, numbers[1])};
    for (size_t side = 0; side < 2; side++)
        if (!sources[side].snapshot && numbers[side] != GCT_LAST_SHOT)
            return gct_refuse_shot(&analyses[side], sources[side].snapshots, numbers[side],
                                   analyses[side].arguments[0]);
    gct_match_moments(sources);
    return show(analyses, 2, sources, request);
}

static int compare_snapshots(gct_analysis *analysis, const uint64_t numbers[2],
                             struct request request)
{
    g_autoptr(gct_snapshot_set) set = find_snapshots(analysis);
    struct gct_diff_source sources[2];
    for (size_t side = 0; side < 2; side++) {
        sources[side] = choose_source(set, numbers[side]);
        if (!sources[side].snapshot)
            return gct_refuse_shot(analysis, set, numbers[side], NULL);
    }
    if (numbers[0] == GCT_LAST_SHOT)
        sources[0] = choose_first_source(set);
    if (set->list->len > 1 && gct_count_truncated_snapshots(set) + 1 >= set->list->len) {
        g_autofree char *reason = gct_word_notice(GCT_NOTICE_TOO_FEW_AFTER_LIMIT, NULL, 0);
        return gct_refuse_trace(analysis, reason);
    }
    if (sources[0].snapshot == sources[1].snapshot && sources[1].is_default &&
        gct_snapshot_at(set, set->list->len - 1)->is_teardown)
        return gct_refuse_trace(analysis, "only one snapshot shows the program at work; name a "
                                          "second trace, or two snapshots with --shot");
    if (sources[0].snapshot == sources[1].snapshot)
        return gct_refuse_trace(analysis, "both sides are the same snapshot; name a second trace, "
                                          "or two snapshots with --shot");
    return show(analysis, 1, sources, request);
}

static int compare(gct_analysis analyses[2], char **shots, const char *by, const char *limit_text)
{
    const struct gct_command *command = analyses[0].command;
    char **paths = analyses[0].arguments;
    bool has_two_shots = shots && shots[0] && shots[1];
    bool is_one_trace = !paths[1] || (has_two_shots && strcmp(paths[0], paths[1]) == 0);
    uint64_t numbers[2] = {0};
    struct request request = {0};
    if (!parse_limit(command, limit_text, &request.limit) ||
        !parse_grouping(command, by, &request.by) ||
        !parse_shots(command, shots, is_one_trace, numbers) ||
        (!is_one_trace && !open_second(&analyses[0], &analyses[1])) ||
        !gct_analysis_open(&analyses[0]))
        return GCT_EXIT_UNUSABLE;
    return is_one_trace ? compare_snapshots(&analyses[0], numbers, request)
                        : compare_traces(analyses, numbers, request);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) shots = NULL;
    g_autofree char *limit = NULL;
    g_autofree char *by = NULL;
    const GOptionEntry options[] = {
        GCT_OPTION("by", 0, &by, "type|site|line|stack", "What a row stands for"),
        GCT_REPEATED_OPTION("shot", 0, &shots, "N",
                            "Which snapshot; give it twice to choose one for each side"),
        GCT_OPTION("fail-above", 0, &limit, "SIZE|N%",
                   "Exit 1 if the heap or the allocated bytes grow by more than this"),
        G_OPTION_ENTRY_NULL};
    gct_analysis analyses[2] = {{.needs_all_threads = true}};
    int status = gct_analysis_parse(&analyses[0], command, options, arguments, 1)
                     ? compare(analyses, shots, by, limit)
                     : GCT_EXIT_UNUSABLE;
    gct_analysis_clear(&analyses[1]);
    gct_analysis_clear(&analyses[0]);
    return status;
}

const struct gct_command gct_diff_command = {
    "diff", "A [B]", "Compare two traces, or two snapshots of one",
    "Two traces are compared by their allocations, their pauses and their last snapshots. A\n"
    "single trace is compared at two snapshots, by default its first and last, and --fail-above\n"
    "then applies only to the heap. With --fail-above, the exit status is 2 if either side lacks\n"
    "the data that the check needs. A snapshot of the program's teardown is used only if --shot\n"
    "names it.\n"
    "\n"
    "Examples:\n"
    "  gctrail diff before.gct after.gct\n"
    "  gctrail diff before.gct after.gct --by site\n"
    "  gctrail diff before.gct after.gct --fail-above 5%\n"
    "  gctrail diff trace.gct --shot 1 --shot 2 --fail-above 10M",
    run};
