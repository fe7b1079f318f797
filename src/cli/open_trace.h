/* Opening a trace, and putting into words what is wrong with it. */
#ifndef GCT_CLI_OPEN_TRACE_H
#define GCT_CLI_OPEN_TRACE_H

#include <gctrail/read.h>

/* NULL after a message. */
gct_reader *gct_open_trace(const char *path);

/* Says where the damage met so far is. Returns GCT_EXIT_DAMAGED if there is any, else `status`. */
int gct_report_damage(const gct_reader *reader, const char *path, int status);

#endif
