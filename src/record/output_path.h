/* Which path a process records to. A trace is built under a temporary name and renamed into place,
 * so no existing file is ever truncated under a process that maps it. Functions return 0 or an
 * errno value. */
#ifndef GCT_RECORD_OUTPUT_PATH_H
#define GCT_RECORD_OUTPUT_PATH_H

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Stands for "not a regular file", which has no errno value of its own. */
#define GCT_NOT_REGULAR ESPIPE

/* Words an errno value from these functions. */
const char *gct_output_problem(int number);

/* Makes `wanted` absolute, following a link at its end, and checks that it can be replaced. */
int gct_resolve_output(const char *wanted, char path[PATH_MAX]);

/* Where the process id goes in `path`: before its suffix, or at its end. */
const char *gct_output_suffix(const char *path);

/* Creates an empty file, mode 0600, in the folder of `path`. */
int gct_create_beside(const char *path, char temporary[PATH_MAX], int *fd);

/* Renames `temporary` to `wanted`, unless that is being recorded, holds a trace of the same run or
 * `may_take_wanted` is false; then to a name with the process id. `path` gets the name used. */
int gct_publish(const char *temporary, const char *wanted, bool may_take_wanted, uint64_t run,
                char path[PATH_MAX]);

#endif
