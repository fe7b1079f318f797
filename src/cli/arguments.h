/* Keeps the recorded program's arguments out of pages and exports, which get shared. */
#ifndef GCT_CLI_ARGUMENTS_H
#define GCT_CLI_ARGUMENTS_H

#include "cli/command.h"

#include <gctrail/read.h>

#define GCT_ARGUMENTS_OPTION(target) \
    GCT_FLAG("arguments", 0, target, "Include the program's arguments, which may hold secrets")

/* From now on the trace's command is only the program with its script or assembly, and the trace
 * has no options of Mono's log profiler. They are changed in the reader, so that no analysis or
 * presenter can pass them on. */
void gct_hide_arguments(gct_reader *reader);

#endif
