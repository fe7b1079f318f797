/* Opens a trace for a command, and tells the user what is wrong with it. */
#ifndef GCT_CLI_OPEN_TRACE_H
#define GCT_CLI_OPEN_TRACE_H

#include "cli/command.h"
#include "read/tail.h"
#include "report/table.h"

#include <gctrail/read.h>

#define GCT_COMMANDS_FOR_MANY \
    "Only info, pauses, allocs, cpu, survivors and export --table read several as one"

struct gct_trace_choice {
    /* What the user says about an SGen file without a header. */
    char *dialect;
    char *layout;
    bool is_read_briefly; /* the command sets this; see GCT_READING_BRIEF */
};

#define GCT_CHOICE_OPTIONS(choice)                              \
    GCT_OPTION("dialect", 0, &(choice)->dialect, "D",           \
               "The dialect of an SGen file without a header"), \
        GCT_OPTION("layout", 0, &(choice)->layout, "L",         \
                   "The layout of such a file: lp64, i386, ilp32-be, ...")

void gct_trace_choice_clear(struct gct_trace_choice *choice);

/* Opens a trace with `options`, but with the dialect and layout of `choice`. If that fails, tells
 * the user why and returns NULL. */
gct_reader *gct_open_trace(const char *path, const struct gct_trace_choice *choice,
                           struct gct_read_options options);

/* Like gct_open_trace, for a trace that is to be followed as it grows. */
gct_tail *gct_open_tail(const char *path, const struct gct_trace_choice *choice);

/* Like gct_open_trace, but also sets *cause, and prints no message if the file is empty. */
gct_reader *gct_open_trace_or_nothing(const char *path, const struct gct_trace_choice *choice,
                                      struct gct_read_options options, enum gct_cause *cause);

/* Prints nothing. If it fails, it sets *problem to the reason, which the caller frees. The cause is
 * GCT_ERR_OPTION if the command line is at fault. */
gct_reader *gct_try_to_open_trace(const char *path, const struct gct_trace_choice *choice,
                                  struct gct_read_options options, enum gct_cause *cause,
                                  char **problem);

/* Returns a line on the damage that has been met so far, or NULL. The caller frees it. */
char *gct_describe_damage(const gct_reader *reader);

void gct_tell_notices(const struct gct_result *result);

/* Tells the user what the trace lacks. This is for commands that print no result with notices. */
void gct_tell_completeness(gct_reader *reader);

/* Tells the user about the damage that has been met so far. Returns GCT_EXIT_DAMAGED if there is
 * any, and otherwise `status`. */
int gct_report_damage(const gct_reader *reader, const char *path, int status);

#endif
