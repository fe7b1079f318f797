/* The `survivors` command, which shows which objects outlive collections. */
#include "report/survivors.h"

#include "cli/many/many_traces.h"

static const char *const words[] = {"type", "site", "line", "stack", NULL};
static const enum gct_allocs_by groupings[] = {GCT_ALLOCS_BY_TYPE, GCT_ALLOCS_BY_SITE,
                                               GCT_ALLOCS_BY_LINE, GCT_ALLOCS_BY_STACK};
#define DEFAULT_GROUPING 1U /* by site */

struct request {
    enum gct_allocs_by by;
    bool by_process;
};

static gct_survivors *report_trace(gct_analysis *analysis, enum gct_allocs_by by, bool is_merged)
{
    gct_survivors *survivors = gct_survivors_collect(
        analysis->driver,
        &(struct gct_survivor_options){.by = by, .separates_generated_code = is_merged});
    gct_driver_run(analysis->driver);
    gct_report_survivors(survivors, analysis->result);
    return survivors;
}

static void *analyse(gct_analysis *one, const void *data, struct gct_completeness *completeness)
{
    const struct request *request = data;
    g_autoptr(gct_survivors) survivors = report_trace(one, request->by, true);
    *completeness = survivors->completeness;
    return gct_reduce_survivors(survivors);
}

static void *new_total(const void *data)
{
    const struct request *request = data;
    return gct_merged_survivors_new(request->by, request->by_process);
}

static void add(void *total, const struct gct_process *process, void *part)
{
    gct_merged_survivors_add(total, part, process);
}

static void report(void *total, const GPtrArray *processes, gct_analysis *analysis)
{
    gct_merged_survivors_finish(total);
    gct_report_merged_survivors(total, processes, analysis->result);
}

static void free_merged(void *merged)
{
    gct_merged_survivors_free(merged);
}

static const struct gct_merger merger = {
    .analyse = analyse, .new_total = new_total, .add = add, .report = report, .free = free_merged};

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) values = NULL;
    const GOptionEntry options[] = {GCT_GROUPING_OPTION(&values, "type|site|line|stack|process",
                                                        "What a row stands for (default: site)"),
                                    G_OPTION_ENTRY_NULL};
    unsigned index = DEFAULT_GROUPING;
    g_auto(gct_analysis) analysis = {.takes_many = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_grouping(&analysis, values, words, &index))
        return GCT_EXIT_UNUSABLE;
    const struct request request = {groupings[index], analysis.by_process};
    if (gct_analysis_is_merged(&analysis))
        return gct_merge_traces(&analysis, &merger, &request);
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_survivors) survivors = report_trace(&analysis, request.by, false);
    return gct_analysis_show(&analysis, survivors->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_survivors_command = {
    "survivors", "TRACE...", "Show which objects survive collections, and how long they live",
    "A collection spends its time on the objects that survive it, so the first rows are the\n"
    "ones to work on when pauses are long. The figures are estimated from samples, with a\n"
    "stated error, unless the trace has every allocation and move. A lifetime is the number\n"
    "of bytes that the program allocated before the object was reclaimed.\n"
    "\n"
    "--since, --until and --thread pick objects by their allocation. What became of those\n"
    "objects comes from the whole trace.\n"
    "\n"
    "Several traces or a folder are merged by name. `--by process` keeps them apart, alone\n"
    "or with another grouping.\n"
    "\n"
    "Examples:\n"
    "  gctrail survivors trace.gct\n"
    "  gctrail survivors trace.gct --by stack --top 5\n"
    "  gctrail survivors . --by process,type\n"
    "  gctrail survivors trace.gct --by type --until 2s --format json",
    run};
