/* Finds names for the native addresses in a trace, by reading the executables and libraries on this
 * machine. A recorder logs only addresses and the build id of each module, so `gctrail record` adds
 * the names when the program has ended. Other commands look them up if the trace lacks them. This
 * header is the entry point of src/symbols. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include "symbols/found_names.h"

#include <gctrail/read.h>

enum gct_native_name_kinds {
    /* A native_symbol event for each function that was sampled. It has the time of its
     * native_module event, so that a look-up by time distinguishes modules that had the same
     * address. */
    GCT_NATIVE_SAMPLES = 1,
    GCT_NATIVE_CALLS = 2,     /* see call_names.h */
    GCT_NATIVE_VARIABLES = 4, /* see variable_names.h */
    GCT_NATIVE_ALL = 7
};

/* Finds the names of the given kinds, without changing the reader's position or filter. Free the
 * result with gct_native_names_clear. */
struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds);

void gct_native_names_clear(struct gct_native_names *names);

#endif
