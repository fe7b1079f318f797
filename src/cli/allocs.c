/* The `allocs` command, which shows what was allocated. */
#include "report/allocs.h"

#include "cli/many/many_traces.h"

static const char *const groupings[GCT_ALLOCS_GROUPINGS + 1] = {[GCT_ALLOCS_BY_TYPE] = "type",
                                                                [GCT_ALLOCS_BY_SITE] = "site",
                                                                [GCT_ALLOCS_BY_THREAD] = "thread",
                                                                [GCT_ALLOCS_BY_LINE] = "line",
                                                                [GCT_ALLOCS_BY_STACK] = "stack"};

struct request {
    enum gct_allocs_by by;
    bool by_process;
};

static gct_profile *report_trace(gct_analysis *analysis, enum gct_allocs_by by, bool is_merged)
{
    struct gct_profile_options parts = {.separates_generated_code = is_merged};
    parts.allocations[by] = true;
    gct_profile *profile = gct_profile_collect(analysis->driver, &parts);
    gct_driver_run(analysis->driver);
    gct_report_allocs(&analysis->context, profile->allocations[by], analysis->result);
    return profile;
}

static void *analyse(gct_analysis *one, const void *data, struct gct_completeness *completeness)
{
    const struct request *request = data;
    g_autoptr(gct_profile) profile = report_trace(one, request->by, true);
    *completeness = profile->completeness;
    return gct_reduce_allocations(profile->allocations[request->by]);
}

static void *new_total(const void *data)
{
    const struct request *request = data;
    return gct_merged_allocations_new(request->by, request->by_process);
}

static void add(void *total, const struct gct_process *process, void *part)
{
    gct_merged_allocations_add(total, part, process);
}

static void report(void *total, const GPtrArray *processes, gct_analysis *analysis)
{
    gct_merged_allocations_finish(total);
    gct_report_merged_allocs(total, processes, analysis->result);
}

static void free_merged(void *merged)
{
    gct_merged_allocations_free(merged);
}

static const struct gct_merger merger = {
    .analyse = analyse, .new_total = new_total, .add = add, .report = report, .free = free_merged};

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) words = NULL;
    const GOptionEntry options[] = {
        GCT_GROUPING_OPTION(&words, "type|site|line|stack|thread|process", "What a row stands for"),
        G_OPTION_ENTRY_NULL};
    unsigned by = GCT_ALLOCS_BY_TYPE;
    g_auto(gct_analysis) analysis = {.takes_many = true};
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_grouping(&analysis, words, groupings, &by))
        return GCT_EXIT_UNUSABLE;
    const struct request request = {(enum gct_allocs_by)by, analysis.by_process};
    if (gct_analysis_is_merged(&analysis))
        return gct_merge_traces(&analysis, &merger, &request);
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_profile) profile = report_trace(&analysis, request.by, false);
    return gct_analysis_show(&analysis, profile->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_allocs_command = {
    "allocs", "TRACE...", "Show what was allocated, and by whom",
    "The totals are exact if the trace was recorded with `--level objects`. The split by\n"
    "site, line or stack is exact if it was recorded with `--stacks all`. Otherwise the\n"
    "figures are estimated from samples, and the output says so.\n"
    "\n"
    "Several traces or a folder are merged by name. `--by process` keeps them apart, alone\n"
    "or with another grouping.\n"
    "\n"
    "Examples:\n"
    "  gctrail allocs trace.gct\n"
    "  gctrail allocs trace.gct --by site --top 10\n"
    "  gctrail allocs trace.gct --by line\n"
    "  gctrail allocs . --by process,site\n"
    "  gctrail allocs trace.gct --thread Main --until 2s --format json",
    run};
