/* What the commands that read heap snapshots share. */
#ifndef GCT_CLI_HEAP_H
#define GCT_CLI_HEAP_H

#include "analyze/snapshot/graph.h"
#include "cli/analysis.h"

#define GCT_SHOT_OPTION(target) \
    GCT_OPTION("shot", 0, target, "N", "Which snapshot, counting from 0; by default the last")

/* No text gives GCT_LAST_SHOT. False after a message. */
bool gct_parse_shot(const struct gct_command *command, const char *text, uint64_t *number);

/* Gives the reason, and what the trace lacks. Returns the exit status. */
int gct_refuse_trace(const gct_analysis *analysis, const char *reason);

/* The same, for a snapshot that it does not have. */
int gct_refuse_shot(const gct_analysis *analysis, const gct_snapshots *snapshots, uint64_t number);

/* NULL after a message, with the exit status in *status. */
gct_graph *gct_load_shot(const gct_analysis *analysis, const gct_snapshots *snapshots,
                         uint64_t number, int *status);

#endif
