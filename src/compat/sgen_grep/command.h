/* The drop-in replacement for Mono's sgen-grep-binprot. This is the only header of this folder that
 * the rest of the program uses. */
#ifndef GCT_COMPAT_SGEN_GREP_COMMAND_H
#define GCT_COMPAT_SGEN_GREP_COMMAND_H

#include "cli/command.h"

extern const struct gct_command gct_sgen_grep_command;

#endif
