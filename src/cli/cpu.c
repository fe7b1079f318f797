/* The `cpu` command, which shows where the CPU time went. */
#include "report/cpu.h"

#include "cli/many/many_traces.h"

/* Without --top, the text leaves out the branches of the call tree that have a smaller share. */
#define MIN_SHARE_IN_TEXT 0.01

static const char *const groupings[] = {
    [GCT_CPU_BY_METHOD] = "method", [GCT_CPU_BY_THREAD] = "thread", [GCT_CPU_BY_SITE] = "site",
    [GCT_CPU_BY_LINE] = "line",     [GCT_CPU_BY_STACK] = "stack",   NULL};

struct request {
    struct gct_cpu_view view;
    bool by_process;
};

static gct_profile *report_trace(gct_analysis *analysis, const struct gct_cpu_view *view)
{
    gct_profile *profile =
        gct_profile_collect(analysis->driver, &(struct gct_profile_options){.cpu = true});
    gct_driver_run(analysis->driver);
    gct_report_cpu(&analysis->context, profile, view, analysis->result);
    return profile;
}

static void *analyse(gct_analysis *one, const void *data, struct gct_completeness *completeness)
{
    const struct request *request = data;
    struct gct_cpu_view view = request->view;
    view.min_share = 0; /* only the total can tell which branches are light */
    g_autoptr(gct_profile) profile = report_trace(one, &view);
    *completeness = profile->completeness;
    return gct_reduce_cpu(&profile->cpu, profile->unsampled, &view);
}

static void *new_total(const void *data)
{
    const struct request *request = data;
    return gct_merged_cpu_new(&request->view, request->by_process);
}

static void add(void *total, const struct gct_process *process, void *part)
{
    gct_merged_cpu_add(total, part, process);
}

static void report(void *total, const GPtrArray *processes, gct_analysis *analysis)
{
    gct_merged_cpu_finish(total);
    gct_report_merged_cpu(total, processes, analysis->result);
}

static void free_merged(void *merged)
{
    gct_merged_cpu_free(merged);
}

static const struct gct_merger merger = {
    .analyse = analyse, .new_total = new_total, .add = add, .report = report, .free = free_merged};

static int run(const struct gct_command *command, char **arguments)
{
    g_auto(GStrv) by = NULL;
    gboolean as_tree = FALSE;
    const GOptionEntry options[] = {GCT_FLAG("tree", 0, &as_tree, "Show the call tree"),
                                    GCT_GROUPING_OPTION(&by,
                                                        "method|site|line|stack|thread|process",
                                                        "What each row stands for"),
                                    G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.takes_many = true};
    unsigned grouping = GCT_CPU_BY_METHOD;
    if (!gct_analysis_parse(&analysis, command, options, arguments, 0) ||
        !gct_parse_grouping(&analysis, by, groupings, &grouping))
        return GCT_EXIT_UNUSABLE;
    if (as_tree && grouping != GCT_CPU_BY_METHOD && grouping != GCT_CPU_BY_THREAD) {
        gct_refuse(command, "--tree goes only with --by method, --by thread or --by process");
        return GCT_EXIT_UNUSABLE;
    }
    bool is_brief = analysis.presenter == &gct_text_presenter && !analysis.top_given;
    const struct request request = {{.by = (enum gct_cpu_by)grouping,
                                     .as_tree = as_tree,
                                     .min_share = is_brief ? MIN_SHARE_IN_TEXT : 0},
                                    analysis.by_process};
    if (gct_analysis_is_merged(&analysis))
        return gct_merge_traces(&analysis, &merger, &request);
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_profile) profile = report_trace(&analysis, &request.view);
    return gct_analysis_show(&analysis, profile->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_cpu_command = {
    "cpu", "TRACE...", "Show where the CPU time went",
    "The trace must be recorded with `--cpu`. Self counts the samples in a function itself.\n"
    "Total also counts those in everything that it called. A name in brackets means that\n"
    "the function is unknown, and gives its module or the nearest symbol instead. The rows\n"
    "[collector], [JIT compiler] and [gctrail] stand for work that is not the program's.\n"
    "`--by site` and `--by line` charge each sample to the innermost frame of your own code.\n"
    "\n"
    "Several traces or a folder are merged by name, and shares go by CPU time. `--by process`\n"
    "keeps them apart, alone or with another grouping.\n"
    "\n"
    "Examples:\n"
    "  gctrail cpu trace.gct\n"
    "  gctrail cpu trace.gct --by line\n"
    "  gctrail cpu . --by process,site\n"
    "  gctrail cpu trace.gct --tree --by thread",
    run};
