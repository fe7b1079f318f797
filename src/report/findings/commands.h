/* The command lines that findings offer. Each can be pasted into a shell as it is, and reads the
 * trace in the way that the report has read it. */
#ifndef GCT_REPORT_FINDINGS_COMMANDS_H
#define GCT_REPORT_FINDINGS_COMMANDS_H

#include "trace/context.h"

/* This stands for a trace that has no path by which it could be read again. */
#define GCT_TRACE_PLACEHOLDER "TRACE"

/* How the user asked for the report. */
struct gct_invocation {
    const struct gct_context *context;
    const char *path;     /* as the user typed it; NULL for standard input or a pipe */
    const char *dialect;  /* the value of --dialect, or NULL */
    const char *layout;   /* the value of --layout, or NULL */
    bool hides_arguments; /* the program's arguments were removed from the trace's properties */
};

/* How much of the report's scope a command is given. */
enum gct_scope_use {
    GCT_IN_SCOPE,
    GCT_IN_BOUNDS, /* without --thread, which the commands about the heap refuse */
    GCT_IN_WHOLE_TRACE
};

struct gct_command_parts {
    const char *name;
    const char *options;  /* our own text, which is not quoted; or NULL */
    const char *argument; /* an address or the name of a type, which follows the trace; or NULL */
    enum gct_scope_use scope;
};

/* Returns a line such as "gctrail why app.gct 'List<int>' --since 2s". The caller frees it. */
char *gct_analysis_line(const struct gct_invocation *invocation, struct gct_command_parts parts);

/* Returns a line that records the program again, with `options`, which may be "". It leaves the
 * present trace alone. The caller frees it. */
char *gct_record_line(const struct gct_invocation *invocation, const char *options);

/* Returns a sentence that says what the user must add to such a line, or NULL if it is complete. */
const char *gct_record_line_caveat(const struct gct_invocation *invocation);

/* Returns the options that set the scope, such as "--since 15ms --until 4000". The caller frees it.
 */
char *gct_word_scope(const struct gct_scope *scope);

#endif
