/* Keeps the recorded program's arguments out of pages and exports, which get shared. */
#ifndef GCT_CLI_ARGUMENTS_H
#define GCT_CLI_ARGUMENTS_H

#include "cli/command.h"

#include <gctrail/read.h>

#define GCT_ARGUMENTS_OPTION(target) \
    GCT_FLAG("arguments", 0, target, "Include the program's arguments, which may hold secrets")

/* Cuts the trace's command down to the program and its script or assembly, and removes the options
 * of Mono's log profiler. This changes the reader's properties, so that no analysis or presenter
 * can reveal them. */
void gct_hide_arguments(gct_reader *reader);

#endif
