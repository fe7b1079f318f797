/* The `diff` command, which compares traces or snapshots and can fail on growth. */
#include "analyze/snapshot/diff.h"

#include "analyze/completeness.h"
#include "cli/heap.h"
#include "record/quantity.h"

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

/* The second trace is read with the options of the first. */
static bool open_second(const gct_analysis *first, gct_analysis *second)
{
    if (strcmp(first->arguments[0], "-") == 0 && strcmp(first->arguments[1], "-") == 0)
        return gct_refuse(first->command, "standard input can be only one of the traces");
    second->command = first->command;
    second->arguments = g_strdupv(first->arguments + 1);
    second->choice =
        (struct gct_trace_choice){g_strdup(first->choice.dialect), g_strdup(first->choice.layout)};
    second->subject.scope = first->subject.scope;
    g_array_ref(second->subject.scope.threads);
    return gct_analysis_open(second);
}

/* Lost events add up, both must be closed, and either can be damaged. */
static void merge_fact(struct gct_fact *fact, struct gct_fact other)
{
    if (other.cell.type == GCT_CELL_NONE || fact->cell.type == GCT_CELL_NONE)
        fact->cell = GCT_NO_CELL;
    else if (strcmp(fact->column.key, "closed") == 0)
        fact->cell.value.u &= other.cell.value.u;
    else if (fact->cell.type == GCT_CELL_BOOL)
        fact->cell.value.u |= other.cell.value.u;
    else
        fact->cell.value.u += other.cell.value.u;
    fact->column.label = fact->column.label ? fact->column.label : other.column.label;
}

/* Like gct_analysis_show, but for one trace or two. */
static int show(gct_analysis *analyses, size_t count, enum gct_diff_outcome outcome)
{
    struct gct_result *result = analyses[0].result;
    guint first_fact = result->summary->len;
    for (size_t side = 0; side < count; side++) {
        struct gct_result *lacks = gct_result_new();
        gct_add_completeness(analyses[side].subject.reader, lacks);
        for (guint i = 0; i < lacks->summary->len; i++) {
            struct gct_fact fact = g_array_index(lacks->summary, struct gct_fact, i);
            if (side == 0)
                gct_result_add_fact(result, fact.column.key, fact.column.label, fact.cell);
            else
                merge_fact(&g_array_index(result->summary, struct gct_fact, first_fact + i), fact);
        }
        for (guint i = 0; i < lacks->notices->len; i++)
            gct_result_add_notice(result, "%s: %s", analyses[side].arguments[0],
                                  (const char *)lacks->notices->pdata[i]);
        gct_result_free(lacks);
    }
    if (!gct_analysis_print(&analyses[0]))
        return GCT_EXIT_UNUSABLE;
    int status = outcome == GCT_DIFF_ABOVE ? GCT_EXIT_FINDING : GCT_EXIT_DONE;
    for (size_t side = 0; side < count; side++)
        status =
            gct_report_damage(analyses[side].subject.reader, analyses[side].arguments[0], status);
    return outcome == GCT_DIFF_UNDECIDED ? GCT_EXIT_UNUSABLE : status;
}

static struct gct_diff_side choose_side(const gct_analysis *analysis,
                                        const gct_snapshots *snapshots, uint64_t number)
{
    struct gct_diff_side side = {analysis->arguments[0], snapshots,
                                 gct_snapshots_choose(snapshots, number), false};
    if (side.snapshot && number == GCT_LAST_SHOT)
        side.is_substitute =
            side.snapshot != gct_snapshot_at(snapshots, snapshots->list->len - 1) ||
            !gct_scope_end_is_recorded(&analysis->subject);
    return side;
}

/* The earlier side of one trace, unless --shot names it. */
static struct gct_diff_side choose_first_side(const gct_analysis *analysis,
                                              const gct_snapshots *snapshots)
{
    struct gct_snapshot *first = gct_snapshots_choose_first(snapshots);
    return (struct gct_diff_side){analysis->arguments[0], snapshots, first,
                                  first != gct_snapshot_at(snapshots, 0) ||
                                      !gct_scope_start_is_kept(&analysis->subject)};
}

static int compare_traces(gct_analysis analyses[2], const uint64_t numbers[2],
                          struct gct_diff_limit limit)
{
    g_autoptr(gct_snapshots) before = gct_snapshots_find(&analyses[0].subject);
    g_autoptr(gct_snapshots) after = gct_snapshots_find(&analyses[1].subject);
    const struct gct_diff_side sides[2] = {choose_side(&analyses[0], before, numbers[0]),
                                           choose_side(&analyses[1], after, numbers[1])};
    for (size_t side = 0; side < 2; side++) {
        if (!sides[side].snapshot && numbers[side] != GCT_LAST_SHOT) {
            g_autofree char *reason =
                gct_snapshots_explain_lack(sides[side].snapshots, numbers[side]);
            g_autofree char *message = g_strdup_printf("%s: %s", sides[side].name, reason);
            return gct_refuse_trace(&analyses[side], message);
        }
    }
    return show(analyses, 2, gct_analyze_diff(sides, limit, analyses[0].result));
}

static int compare_snapshots(gct_analysis *analysis, const uint64_t numbers[2],
                             struct gct_diff_limit limit)
{
    g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(&analysis->subject);
    struct gct_diff_side sides[2];
    for (size_t side = 0; side < 2; side++) {
        sides[side] = choose_side(analysis, snapshots, numbers[side]);
        if (!sides[side].snapshot)
            return gct_refuse_shot(analysis, snapshots, numbers[side]);
    }
    if (numbers[0] == GCT_LAST_SHOT)
        sides[0] = choose_first_side(analysis, snapshots);
    if (snapshots->list->len > 1 &&
        gct_snapshots_lost_to_limit(snapshots) + 1 >= snapshots->list->len)
        return gct_refuse_trace(
            analysis, "the size limit has left fewer than two snapshots whole; " GCT_LIMIT_ADVICE);
    if (sides[0].snapshot == sides[1].snapshot)
        return gct_refuse_trace(analysis, "both sides are the same snapshot; name a second trace, "
                                          "or two snapshots with --shot");
    return show(analysis, 1, gct_analyze_diff(sides, limit, analysis->result));
}

static int compare(gct_analysis analyses[2], char **shots, const char *limit_text)
{
    const struct gct_command *command = analyses[0].command;
    char **paths = analyses[0].arguments;
    bool has_two_shots = shots && shots[0] && shots[1];
    bool is_one_trace = !paths[1] || (has_two_shots && strcmp(paths[0], paths[1]) == 0);
    uint64_t numbers[2] = {0};
    struct gct_diff_limit limit = {0};
    if (!parse_limit(command, limit_text, &limit) ||
        !parse_shots(command, shots, is_one_trace, numbers) ||
        (!is_one_trace && !open_second(&analyses[0], &analyses[1])) ||
        !gct_analysis_open(&analyses[0]))
        return GCT_EXIT_UNUSABLE;
    return is_one_trace ? compare_snapshots(&analyses[0], numbers, limit)
                        : compare_traces(analyses, numbers, limit);
}

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) shots = NULL;
    g_autofree char *limit = NULL;
    const GOptionEntry options[] = {
        GCT_REPEATED_OPTION("shot", 0, &shots, "N", "Which snapshot; twice for one on each side"),
        GCT_OPTION("fail-above", 0, &limit, "SIZE|N%",
                   "Exit 1 if the bytes in the heap, or allocated, grow by more"),
        G_OPTION_ENTRY_NULL};
    gct_analysis analyses[2] = {{.needs_all_threads = true}};
    int status = gct_analysis_parse(&analyses[0], command, options, arguments, 1)
                     ? compare(analyses, shots, limit)
                     : GCT_EXIT_UNUSABLE;
    gct_analysis_clear(&analyses[1]);
    gct_analysis_clear(&analyses[0]);
    return status;
}

const struct gct_command gct_diff_command = {
    "diff", "A [B]", "Compare two traces, or two snapshots of one",
    "Two traces are compared by their allocations, their pauses and their last snapshots. One\n"
    "trace is compared at two snapshots, by default its first and last; --fail-above is then\n"
    "for the heap alone. --fail-above exits 2 if either side lacks what it compares.\n"
    "\n"
    "Examples:\n"
    "  gctrail diff before.gct after.gct\n"
    "  gctrail diff before.gct after.gct --fail-above 5%\n"
    "  gctrail diff trace.gct --shot 1 --shot 2 --fail-above 10M",
    run};
