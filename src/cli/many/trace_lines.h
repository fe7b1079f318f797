/* Writes one output that has a header and then the lines of each trace that the user named. */
#ifndef GCT_CLI_MANY_TRACE_LINES_H
#define GCT_CLI_MANY_TRACE_LINES_H

#include "cli/analysis.h"

struct gct_line_writer {
    void (*write_header)(const void *state, FILE *file);
    /* Gets an open trace, and may add notices to its result. Several threads call this at once. */
    void (*write_lines)(gct_analysis *one, const void *state, FILE *file);
    const void *state;
};

/* The analysis must be parsed, and not yet open. `output` is NULL for standard output. Returns the
 * exit status. */
int gct_write_lines_of_traces(gct_analysis *analysis, const struct gct_line_writer *writer,
                              const char *output);

#endif
