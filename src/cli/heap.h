/* What the commands that read heap snapshots share. */
#ifndef GCT_CLI_HEAP_H
#define GCT_CLI_HEAP_H

#include "analyze/heap/results.h"
#include "cli/analysis.h"

#define GCT_SHOT_OPTION(target)        \
    GCT_OPTION("shot", 0, target, "N", \
               "Which snapshot, from 0; by default the last before teardown")

/* Parses the value of --shot. If `text` is NULL, the number is GCT_LAST_SHOT. Returns false after
 * printing a message. */
bool gct_parse_shot(const struct gct_command *command, const char *text, uint64_t *number);

/* Runs the search that `options.retention` describes. The default snapshot may be an earlier one,
 * because the last lacks objects of other types. If the last has more of the objects that are
 * sought by name, this takes that one after all. */
gct_snapshot_results *gct_search_snapshot(const struct gct_context *context,
                                          struct gct_snapshot_options options);

/* Reports the damage in a trace that has none of the events that the command reads. */
void gct_report_unread_damage(const gct_analysis *analysis);

/* These three say why the command cannot answer and what the trace lacks, and return the exit
 * status. gct_refuse_shot is for a snapshot that is missing. Its message begins with `trace_name`
 * unless that is NULL. gct_refuse_graph is for results for which gct_has_chosen_graph is false. */
int gct_refuse_trace(const gct_analysis *analysis, const char *reason);
int gct_refuse_shot(const gct_analysis *analysis, const gct_snapshot_set *set, uint64_t number,
                    const char *trace_name);
int gct_refuse_graph(const gct_analysis *analysis, const gct_snapshot_results *results);

/* Weighs one snapshot for `export`, by the paths to its objects or by the stacks that allocated
 * them. The caller frees the tree. If there is no snapshot, it returns NULL and adds a notice. */
gct_stack_tree *gct_weigh_snapshot(const struct gct_context *context, uint64_t shot, bool by_site,
                                   struct gct_result *notices);

#endif
