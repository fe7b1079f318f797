/* What every command that analyses a trace does before and after its analysis:
 *
 *     g_auto(gct_analysis) analysis = {0};
 *     if (!gct_analysis_parse(&analysis, ...) || !gct_analysis_open(&analysis))
 *         return GCT_EXIT_UNUSABLE;
 *     gct_analyze_something(&analysis.subject, analysis.result);
 *     return gct_analysis_show(&analysis, GCT_EXIT_DONE); */
#ifndef GCT_CLI_ANALYSIS_H
#define GCT_CLI_ANALYSIS_H

#include "cli/open_trace.h"
#include "present/present.h"

typedef struct {
    const struct gct_command *command;
    bool prints_no_table;   /* set before parsing, it leaves out --format and --top */
    bool needs_all_threads; /* and this refuses --thread */
    char **arguments;       /* the trace's path, then what else is no option */
    char **threads;
    struct gct_trace_choice choice;
    bool top_given;
    uint64_t top;
    const struct gct_presenter *presenter;
    struct gct_output output;
    struct gct_subject subject;
    struct gct_result *result;
} gct_analysis;

/* Takes the common options and `own`, which may be NULL, then the trace's path and up to
 * `max_more` arguments. Like the next, it returns false after a message. */
bool gct_analysis_parse(gct_analysis *analysis, const struct gct_command *command,
                        const GOptionEntry *own, char **arguments, unsigned max_more);

/* For an analysis that would be wrong about the events of only some threads. */
bool gct_analysis_needs_all_threads(const gct_analysis *analysis);

bool gct_analysis_open(gct_analysis *analysis);

/* Prints the result and its notices. False after a message if the output cannot be written. */
bool gct_analysis_print(gct_analysis *analysis);

/* The same, with what the trace lacks and its damage. Returns the exit status: `status`, unless it
 * is outranked. */
int gct_analysis_show(gct_analysis *analysis, int status);

void gct_analysis_clear(gct_analysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_analysis, gct_analysis_clear)

#endif
