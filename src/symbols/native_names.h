/* Finds names for the native addresses in a trace, by reading the executables and libraries on this
 * machine. A recorder logs only addresses and the build id of each module, so `gctrail record` adds
 * the names when the program has ended. Other commands look them up if the trace lacks them. This
 * header is the entry point of src/symbols. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include "symbols/found_names.h"

#include <gctrail/read.h>

/* Finds the names of the given kinds, without changing the reader's position or filter. Free the
 * result with gct_native_names_clear. */
struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds);

void gct_native_names_clear(struct gct_native_names *names);

#endif
