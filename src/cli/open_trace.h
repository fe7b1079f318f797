/* Opening a trace, and putting into words what is wrong with it. */
#ifndef GCT_CLI_OPEN_TRACE_H
#define GCT_CLI_OPEN_TRACE_H

#include "cli/command.h"

#include <gctrail/read.h>

/* What the user says about an SGen file without a header. */
struct gct_trace_choice {
    char *dialect;
    char *layout;
};

#define GCT_CHOICE_OPTIONS(choice)                              \
    GCT_OPTION("dialect", 0, &(choice)->dialect, "D",           \
               "The dialect of an SGen file without a header"), \
        GCT_OPTION("layout", 0, &(choice)->layout, "L",         \
                   "Its layout, such as lp64, i386 or ilp32-be")

void gct_trace_choice_clear(struct gct_trace_choice *choice);

/* NULL after a message. `options` gives what `choice` does not. */
gct_reader *gct_open_trace(const char *path, const struct gct_trace_choice *choice,
                           struct gct_read_options options);

/* The same, but it gives the cause too, and says nothing of an empty file. */
gct_reader *gct_open_trace_or_nothing(const char *path, const struct gct_trace_choice *choice,
                                      struct gct_read_options options, enum gct_cause *cause);

/* Says what the trace lacks, for a command that shows no result. */
void gct_tell_completeness(const gct_reader *reader);

/* Says where the damage met so far is. Returns GCT_EXIT_DAMAGED if there is any, else `status`. */
int gct_report_damage(const gct_reader *reader, const char *path, int status);

#endif
