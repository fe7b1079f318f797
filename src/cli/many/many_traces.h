/* Reads many traces as one.
 *
 * A worker thread opens a trace, runs the command's ordinary analysis, reduces the result to a
 * part, and closes the trace. The parts are added to a total, from which the tables are built. A
 * command that takes TRACE... looks like this:
 *
 *     g_auto(gct_analysis) analysis = {.takes_many = true};
 *     if (!gct_analysis_parse(&analysis, command, own, arguments, 0) ||
 *         !gct_parse_grouping(&analysis, by, words, &options.by))
 *         return GCT_EXIT_UNUSABLE;
 *     if (gct_analysis_is_merged(&analysis))
 *         return gct_merge_traces(&analysis, &merger, &options);
 *     ... as for one trace ... */
#ifndef GCT_CLI_MANY_MANY_TRACES_H
#define GCT_CLI_MANY_MANY_TRACES_H

#include "cli/analysis.h"
#include "trace/processes.h"

/* What a command provides. The `options` are those of gct_merge_traces. */
struct gct_merger {
    /* Analyses an open trace, with the context and the driver of `one`, and sets *completeness.
     * Returns a part that points to nothing of the trace or its names. Several threads call this at
     * once. Notices about the trace go to one->result, and are gathered by their code. Tables there
     * are not shown, and serve only the notice about missing names. */
    void *(*analyse)(gct_analysis *one, const void *options, struct gct_completeness *completeness);

    /* The total is begun again if some traces turn out to be copies of others. */
    void *(*new_total)(const void *options);
    /* Takes one part at a time, in an order that depends only on the set of files. The part is
     * freed afterwards. A process has several parts if its traces hold different stretches of its
     * recording. It outlives the total, but has its `index` and `short_path` only in `report`. */
    void (*add)(void *total, const struct gct_process *process, void *part);
    /* Adds the tables and facts to analysis->result, the command's rows first. The facts and
     * notices about the set of traces, and the table `processes`, are added for it. The total is
     * freed after the result has been printed. */
    void (*report)(void *total, const GPtrArray *processes, gct_analysis *analysis);
    void (*free)(void *part_or_total);
    bool lists_processes; /* the text output shows the table `processes` too */
};

/* Whether the arguments name several traces or a folder, or ask for --by process. */
bool gct_analysis_is_merged(const gct_analysis *analysis);

/* Reads all the traces, prints the result, and returns the exit status. */
int gct_merge_traces(gct_analysis *analysis, const struct gct_merger *merger, const void *options);

#endif
