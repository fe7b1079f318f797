/* Chooses the path that a process records to. A trace is built under a temporary name and then
 * renamed, so no existing file is ever truncated while a process has it mapped. Functions that
 * return an int return 0 or an errno value. Signal handlers may not call them. */
#ifndef GCT_RECORD_OUTPUT_PATH_H
#define GCT_RECORD_OUTPUT_PATH_H

#include "record/paths.h"
#include "record/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The name of a file that is still being built begins with this. */
#define GCT_TEMPORARY_PREFIX ".gctrail-"

/* These stand for problems that have no errno value of their own. */
#define GCT_NOT_REGULAR ESPIPE
#define GCT_NOT_A_TRACE ENOEXEC

/* Returns the text for an errno value that one of these functions returned. */
const char *gct_output_problem(int number);

/* Makes `wanted` absolute, following a link at its end, and checks that it can be replaced. */
int gct_resolve_output(const char *wanted, char path[PATH_MAX]);

/* Returns whether `name` is one that a later process of a run takes when `wanted` is in use, such
 * as trace.1234.gct for trace.gct. */
bool gct_is_further_trace_name(const char *wanted, const char *name);

/* Creates an empty file, mode 0600, in the folder of `path`, and takes its lock. Keep the file open
 * until it is renamed or removed: without the lock it counts as abandoned. */
int gct_create_beside(const char *path, char temporary[PATH_MAX], int *fd);

/* Returns whether `name`, which has no folder, is one that gct_create_beside gives. */
bool gct_is_temporary_name(const char *name);

/* Removes the temporary files that killed processes have left in the folder of `path`. */
void gct_remove_abandoned_beside(const char *path);

/* Gives the trace `temporary` its final name, and stores that name in `path`. The name is the
 * output of `settings`, unless `may_take_output` is false, or that file is being recorded or holds
 * a trace of the same run. In those cases the process id is added to the name.
 *
 * An earlier trace of that name is kept, as kept_traces.h describes. If the output holds anything
 * but a trace, the result is GCT_NOT_A_TRACE. */
int gct_publish_trace(const char *temporary, const struct gct_settings *settings,
                      bool may_take_output, char path[PATH_MAX]);

#endif
