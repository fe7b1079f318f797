/* The names that a trace's native addresses lack, found in the files on this machine. */
#ifndef GCT_SYMBOLS_NATIVE_NAMES_H
#define GCT_SYMBOLS_NATIVE_NAMES_H

#include <gctrail/read.h>
#include <glib.h>

struct gct_native_names {
    GArray *events; /* of struct gct_event, to be added to the trace */
    GStringChunk *texts;
    GPtrArray *problems; /* a sentence for each file that has changed or cannot be opened */
};

/* Between the function and the file in the name of a call. */
#define GCT_PLACE_SEPARATOR " at "

enum gct_native_subjects {
    /* A native_symbol for each function that was sampled. It bears the time of its native_module,
     * so that a look-up by time tells apart the modules that had one address. */
    GCT_NATIVE_SAMPLES = 1,
    GCT_NATIVE_CALLS = 2,     /* see call_names.h */
    GCT_NATIVE_VARIABLES = 4, /* see variable_names.h */
    GCT_NATIVE_ALL = 7
};

/* Leaves the reader at its start, with no filter. */
struct gct_native_names gct_native_names_find(gct_reader *reader,
                                              enum gct_native_subjects subjects);

/* Frees `text`, and returns a copy that lasts as long as the names. */
static inline const char *gct_native_names_keep(struct gct_native_names *names, char *text)
{
    const char *kept = g_string_chunk_insert_const(names->texts, text);
    g_free(text);
    return kept;
}

void gct_native_names_clear(struct gct_native_names *names);

#endif
