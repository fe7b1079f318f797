/* The command `mprof-report`, which is a drop-in replacement for Mono's tool of that name. */
#ifndef GCT_COMPAT_MPROF_COMMAND_H
#define GCT_COMPAT_MPROF_COMMAND_H

#include "cli/command.h"

extern const struct gct_command gct_mprof_report_command;

#endif
