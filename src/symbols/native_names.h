/* The names that a trace's native addresses lack, found in the files on this machine. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include <gctrail/read.h>
#include <glib.h>

struct gct_native_names {
    GArray *events; /* of struct gct_event, to be added to the trace */
    GStringChunk *texts;
};

/* Gives a native_symbol for each function that was sampled. It bears the time of its native_module,
 * so that a look-up by time tells apart the modules that had one address. */
struct gct_native_names gct_native_names_find(gct_reader *reader);

void gct_native_names_clear(struct gct_native_names *names);

#endif
