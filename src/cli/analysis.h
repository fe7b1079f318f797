/* The steps that every command takes before and after it analyses a trace. A command looks like
 * this:
 *
 *     g_auto(gct_analysis) analysis = {0};
 *     if (!gct_analysis_parse(&analysis, command, NULL, arguments, 0) ||
 *         !gct_analysis_open(&analysis))
 *         return GCT_EXIT_UNUSABLE;
 *     g_autoptr(gct_pauses) pauses = gct_pauses_collect(analysis.driver);
 *     gct_driver_run(analysis.driver);
 *     gct_report_pauses(&analysis.context, pauses, analysis.result);
 *     return gct_analysis_show(&analysis, pauses->completeness, GCT_EXIT_DONE);
 *
 * Each function here that returns false has already printed the reason. */
#ifndef GCT_CLI_ANALYSIS_H
#define GCT_CLI_ANALYSIS_H

#include "cli/open_trace.h"
#include "output/present.h"
#include "trace/completeness.h"
#include "trace/driver.h"

typedef struct {
    const struct gct_command *command;
    /* A command may set these before parsing. */
    bool prints_no_table;   /* only notices are printed, so there is no --format and no --top */
    bool needs_all_threads; /* the command refuses --thread */
    bool takes_many;        /* every argument is a trace or a folder; see many_traces.h */

    char **arguments; /* the arguments that are not options; the first is the trace */
    char **threads;
    char **skipped_frames;
    GArray *thread_ids;
    struct gct_trace_choice choice;
    bool by_process;
    unsigned jobs;                     /* how many traces are read at a time */
    struct gct_binary_cache *binaries; /* is shared by those traces, or NULL */
    bool scope_is_empty;
    bool top_given;
    uint64_t top;
    const struct gct_presenter *presenter;
    struct gct_output output;
    const char *path; /* of the open trace */
    struct gct_context context;
    gct_driver *driver;
    struct gct_result *result;
} gct_analysis;

/* Parses the common options, and the command's `own` options unless that is NULL. The command takes
 * the trace's path and then up to `max_more` further arguments. */
bool gct_analysis_parse(gct_analysis *analysis, const struct gct_command *command,
                        const GOptionEntry *own, char **arguments, unsigned max_more);

/* The option --by of a command that takes many traces. `target` points to a list of strings. */
#define GCT_GROUPING_OPTION(target, words, meaning) \
    GCT_REPEATED_OPTION("by", 0, target, words, meaning)

/* Reads the values of --by, each of which may be a list with commas. The word "process" sets
 * `by_process`. Any other must be in `words`, which ends with NULL, and *index is set to its place.
 * If there is no such word, *index keeps its value. */
bool gct_parse_grouping(gct_analysis *analysis, char **values, const char *const *words,
                        unsigned *index);

/* Refuses --thread, for an analysis that would be wrong with the events of only some threads. */
bool gct_analysis_needs_all_threads(const gct_analysis *analysis);

/* Opens the trace, and sets up `context`, `driver` and an empty `result`. */
bool gct_analysis_open(gct_analysis *analysis);
/* The same for a trace that is open already. */
bool gct_analysis_use_reader(gct_analysis *analysis, gct_reader *reader);

/* Why the scope cannot apply to a trace. */
enum gct_scope_fit { GCT_SCOPE_FITS, GCT_LACKS_CLOCK, GCT_LACKS_THREADS, GCT_LACKS_NAMED_THREADS };

/* The part of gct_analysis_open that follows the opening of the reader. It prints nothing, and is
 * content if the trace has one of the threads. */
enum gct_scope_fit gct_analysis_attach(gct_analysis *analysis, gct_reader *reader);
/* Frees what that has set up, even if it failed. The reader stays open. */
void gct_analysis_detach(gct_analysis *analysis);

/* Sets the scope's threads from --thread and the names. Returns whether there are any. */
bool gct_analysis_match_threads(gct_analysis *analysis);

/* Whether a value of --thread is an id, or a name that the open trace has. */
bool gct_analysis_has_thread(const gct_analysis *analysis, const char *wanted);

/* Adds a notice to the result if the scope holds no event. */
void gct_analysis_note_empty_scope(gct_analysis *analysis);

/* Returns how many rows of the first table will be printed at most. */
size_t gct_analysis_most_rows(const gct_analysis *analysis);

/* Prints the result and its notices. Returns false if the output cannot be written. */
bool gct_analysis_print(gct_analysis *analysis);

/* Adds what the trace lacks to the result, prints the result, and reports any damage. Returns the
 * exit status, which is `status` unless the output failed or the trace is damaged. */
int gct_analysis_show(gct_analysis *analysis, struct gct_completeness completeness, int status);

void gct_analysis_clear(gct_analysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_analysis, gct_analysis_clear)

#endif
