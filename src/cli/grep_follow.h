/* The option --follow of `grep`, which lists the events of a running program as they come. */
#ifndef GCT_CLI_GREP_FOLLOW_H
#define GCT_CLI_GREP_FOLLOW_H

#include "cli/analysis.h"

/* Searches a live tail until the recording, the scope or the rows end, or the user has had enough.
 * The analysis has been parsed and not opened. `pid` is the recording process, or 0 if it is not
 * known. Returns the exit status. */
int gct_follow_search(gct_analysis *analysis, gct_tail *tail, int pid,
                      const struct gct_search *search, const struct gct_row_sink *sink);

#endif
