/* The ways to a file that a running process has mapped, for when its path leads to another file or
 * to none: a deployment may have replaced it, or the process may be in a container. */
#ifndef GCT_SYMBOLS_PROCESS_FILES_H
#define GCT_SYMBOLS_PROCESS_FILES_H

#include "symbols/mapping.h"

#include <glib.h>

/* Returns a new array of paths in /proc. Each is only a guess, so check the file's build id. */
GPtrArray *gct_paths_through_process(int pid, const struct gct_mapping *mapping);

/* Those ways end with the process. So this opens the files whose code it has mapped now, and adds
 * the descriptors to `held`, an array of int. It skips any that are there, and stops at a limit. */
void gct_hold_files_of_process(int pid, GArray *held);

#endif
