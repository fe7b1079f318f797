/* Finds names for the native addresses in a trace, by reading the executables and libraries on this
 * machine. A recorder logs only addresses and the build id of each module, so `gctrail record` adds
 * the names when the program has ended. Other commands look them up if the trace lacks them. This
 * header is the entry point of src/symbols. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include "symbols/address_space.h"
#include "symbols/found_names.h"

#include <gctrail/read.h>

/* Finds the names of the given kinds, without changing the reader's position or filter. Free the
 * result with gct_native_names_clear. */
struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds);

/* Does the same for one of a series of traces, and does not read again the files that the previous
 * trace needed. `*latest` starts as NULL, and holds those files. The caller frees it at the end. */
struct gct_native_names gct_native_names_find_next(gct_reader *reader,
                                                   enum gct_native_name_kinds kinds,
                                                   gct_address_space **latest);

void gct_native_names_clear(struct gct_native_names *names);

#endif
