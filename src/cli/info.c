/* The `info` command, which says what a trace holds. */
#include "report/info.h"

#include "cli/many/many_traces.h"
#include "report/notice.h"

/* This is both the part for one trace and the total. */
struct findings {
    gct_merged_info *info;
    gct_recording_facts *facts;
};

static void free_findings(void *data)
{
    struct findings *findings = data;
    gct_merged_info_free(findings->info);
    g_clear_pointer(&findings->facts, gct_recording_facts_free);
    g_free(findings);
}

static void *analyse(gct_analysis *one, const void *options, struct gct_completeness *completeness)
{
    (void)options;
    g_autoptr(gct_info) info = gct_info_collect(one->driver);
    g_autoptr(gct_unsampled) unsampled = gct_unsampled_collect(one->driver);
    gct_driver_run(one->driver);
    gct_report_info(&one->context, info, unsampled, one->result);
    if (!one->context.traits.has_clock)
        GCT_ADD_NOTICE(one->result, DURATION_NOT_COUNTED);
    *completeness = info->completeness;
    struct findings part = {gct_reduce_info(&one->context, info, unsampled),
                            gct_recording_facts_of(&one->context)};
    return g_memdup2(&part, sizeof part);
}

static void *new_total(const void *options)
{
    (void)options;
    return g_memdup2(&(struct findings){gct_merged_info_new(), NULL}, sizeof(struct findings));
}

static void add(void *total_data, const struct gct_process *process, void *part_data)
{
    struct findings *total = total_data;
    struct findings *part = part_data;
    gct_merged_info_add(total->info, part->info, process);
    if (total->facts)
        gct_keep_common_facts(total->facts, part->facts);
    else
        total->facts = g_steal_pointer(&part->facts);
}

static void report(void *total_data, const GPtrArray *processes, gct_analysis *analysis)
{
    const struct findings *total = total_data;
    gct_report_merged_info(total->info, total->facts, processes, analysis->by_process,
                           analysis->result);
}

static int run(const struct gct_command *command, char **arguments)
{
    static const struct gct_merger merger = {.analyse = analyse,
                                             .new_total = new_total,
                                             .add = add,
                                             .report = report,
                                             .free = free_findings,
                                             .lists_processes = true};
    g_auto(GStrv) by = NULL;
    const GOptionEntry own[] = {
        GCT_GROUPING_OPTION(&by, "process", "Give a row to each process, and not to each event"),
        G_OPTION_ENTRY_NULL};
    g_auto(gct_analysis) analysis = {.takes_many = true};
    if (!gct_analysis_parse(&analysis, command, own, arguments, 0) ||
        !gct_parse_grouping(&analysis, by, (const char *const[]){NULL}, &(unsigned){0}))
        return GCT_EXIT_UNUSABLE;
    if (gct_analysis_is_merged(&analysis))
        return gct_merge_traces(&analysis, &merger, NULL);
    if (!gct_analysis_open(&analysis))
        return GCT_EXIT_UNUSABLE;
    g_autoptr(gct_info) info = gct_info_collect(analysis.driver);
    g_autoptr(gct_unsampled) unsampled = gct_unsampled_collect(analysis.driver);
    gct_driver_run(analysis.driver);
    gct_report_info(&analysis.context, info, unsampled, analysis.result);
    return gct_analysis_show(&analysis, info->completeness, GCT_EXIT_DONE);
}

const struct gct_command gct_info_command = {
    "info", "TRACE...", "Say what a trace holds, and whether it is complete",
    "This command reads every event, so it also finds any damage to the file.\n"
    "For several traces, or a folder, it adds up the counts and lists the processes.\n"
    "\n"
    "Examples:\n"
    "  gctrail info trace.gct\n"
    "  gctrail info traces/ --by process\n"
    "  ssh server cat trace.gct.zst | gctrail info - --format json",
    run};
