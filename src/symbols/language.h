/* The hook through which a language describes its own binaries. Without one, code is named and
 * given its role by the rules for C and C++. To add a language, define a struct gct_binary_language
 * in a file of this folder, and list it in language.c. */
#ifndef GCT_SYMBOLS_LANGUAGE_H
#define GCT_SYMBOLS_LANGUAGE_H

#include "symbols/binary.h"
#include "symbols/found_names.h"
#include "symbols/mapping.h"

#include <gctrail/read.h>

/* Only `recognise` is required. */
struct gct_binary_language {
    /* Returns the state that the other functions get, or NULL if the binary is not of this
     * language. It is called once for each file. The binary outlives the state. */
    void *(*recognise)(gct_binary *binary);
    void (*free_state)(void *state);

    /* May change or replace the frames at `offset`. `frames` has at least one struct
     * gct_source_place before and after, innermost first. New texts must be kept in `texts`. */
    void (*describe_frames)(void *state, uint64_t offset, GArray *frames, GStringChunk *texts);

    /* Returns the name of a global variable as users know it. Free the result with g_free. */
    char *(*name_variable)(void *state, const char *symbol);

    /* A search appends other name events, such as those of types and fields, for one mapping of the
     * file. Once the look-ups have opened the file, `add_names` is called for each instalment of
     * the trace, after those of `kinds` have added theirs. These three go together. */
    void *(*begin_names)(void *state, const struct gct_mapping *mapping,
                         struct gct_native_names *names);
    void (*add_names)(void *search, gct_reader *reader, enum gct_native_name_kinds kinds);
    void (*end_names)(void *search);
};

/* Returns the first language that recognises the binary, and sets `state`; or returns NULL. */
const struct gct_binary_language *gct_recognise_language(gct_binary *binary, void **state);

#endif
