/* The list to which the look-ups of this folder add the names that they find. */
#ifndef GCT_SYMBOLS_FOUND_NAMES_H
#define GCT_SYMBOLS_FOUND_NAMES_H

#include <glib.h>

enum gct_native_name_kinds {
    GCT_NATIVE_SAMPLES = 1,   /* see sample_names.h */
    GCT_NATIVE_CALLS = 2,     /* see call_names.h */
    GCT_NATIVE_VARIABLES = 4, /* see variable_names.h */
    GCT_NATIVE_ALL = 7
};

struct gct_native_names {
    GArray *events;      /* of struct gct_event: the name events that the trace lacks */
    GStringChunk *texts; /* owns the texts of those events */
    GPtrArray *problems; /* a message for each file that has changed or cannot be opened */
};

/* Separates the function from the file in the name of a call, as in "parse at lexer.c:12". */
#define GCT_PLACE_SEPARATOR " at "

/* Frees `text`, and returns a copy that is valid until the names are cleared. */
static inline const char *gct_native_names_keep(struct gct_native_names *names, char *text)
{
    const char *kept = g_string_chunk_insert_const(names->texts, text);
    g_free(text);
    return kept;
}

#endif
