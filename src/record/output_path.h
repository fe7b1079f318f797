/* Which path a process records to. A trace is built under a temporary name and renamed into place,
 * so no existing file is ever truncated under a process that maps it. Functions return 0 or an
 * errno value. */
#ifndef GCT_RECORD_OUTPUT_PATH_H
#define GCT_RECORD_OUTPUT_PATH_H

#include "record/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* These stand for problems that have no errno value of their own. */
#define GCT_NOT_REGULAR ESPIPE
#define GCT_NOT_A_TRACE ENOEXEC

/* Words an errno value from these functions. */
const char *gct_output_problem(int number);

/* Makes `wanted` absolute, following a link at its end, and checks that it can be replaced. */
int gct_resolve_output(const char *wanted, char path[PATH_MAX]);

/* Where the process id goes in `path`: before its suffix, or at its end. */
const char *gct_output_suffix(const char *path);

/* Makes `tagged` a copy of `path` with `tag` inserted at `place`, which points into `path`. */
int gct_tag_path(const char *path, const char *place, const char *tag, char tagged[PATH_MAX]);

/* Whether `name` is one that a further process of a run takes beside `wanted`. */
bool gct_is_further_trace_name(const char *wanted, const char *name);

/* Creates an empty file, mode 0600, in the folder of `path`, and takes its lock. Keep the file open
 * until it is renamed or removed: without the lock it counts as abandoned. */
int gct_create_beside(const char *path, char temporary[PATH_MAX], int *fd);

/* Removes the temporary files that killed processes have left in the folder of `path`. */
void gct_remove_abandoned_beside(const char *path);

/* Renames the trace `temporary` to the output of `settings`, unless that is being recorded, holds a
 * trace of the same run or `may_take_output` is false; then to a name with the process id. `path`
 * gets the name used. An earlier trace of that name is kept, as kept_traces.h describes. If the
 * output holds anything else, the result is GCT_NOT_A_TRACE. */
int gct_publish_trace(const char *temporary, const struct gct_settings *settings,
                      bool may_take_output, char path[PATH_MAX]);

#endif
