/* Finds names for the native addresses in a trace, by reading the executables and libraries on this
 * machine. A recorder logs only addresses and the build id of each module, so `gctrail record` adds
 * the names when the program has ended. Other commands look them up if the trace lacks them. This
 * header is the entry point of src/symbols. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include "symbols/binary_cache.h"
#include "symbols/found_names.h"

#include <gctrail/read.h>

/* Finds the names of the given kinds for a whole trace, without changing the reader's position or
 * filter. Free the result with gct_native_names_clear.
 *
 * A series of traces can share the files in `cache`, which may be NULL. Files are also sought
 * through the process `pid`; see process_files.h. If that is 0, a trace that is being recorded
 * gives the id. */
struct gct_native_names gct_native_names_find(gct_reader *reader, enum gct_native_name_kinds kinds,
                                              gct_binary_cache *cache, int pid);

void gct_native_names_clear(struct gct_native_names *names);

/* A look-up does the same for a trace that comes in instalments. `cache` may be NULL. */
typedef struct gct_native_lookup gct_native_lookup;

gct_native_lookup *gct_native_lookup_new(gct_binary_cache *cache);
void gct_native_lookup_free(gct_native_lookup *lookup);

/* Add every native_module event of an instalment, and then run the look-up on it.
 * GCT_NATIVE_VARIABLES works only if the instalment is the whole trace. */
void gct_native_lookup_add_module(gct_native_lookup *lookup, const struct gct_event *event);
void gct_native_lookup_run(gct_native_lookup *lookup, gct_reader *reader,
                           enum gct_native_name_kinds kinds);

/* Returns all that has been found so far. Each run appends to the same arrays. */
const struct gct_native_names *gct_native_lookup_names(const gct_native_lookup *lookup);

/* Gives the process's id as we see it, in place of the trace's; see process_files.h. */
void gct_native_lookup_set_process(gct_native_lookup *lookup, int pid);

/* Frees everything but the names. The look-up cannot run again. */
void gct_native_lookup_close_files(gct_native_lookup *lookup);

#endif
