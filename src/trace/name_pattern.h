/* Matches a name that the user typed, such as "tree*", with the names in a trace. A pattern ignores
 * letter case, takes * and ? as wildcards, and may leave out the less telling parts of a name. */
#ifndef GCT_TRACE_NAME_PATTERN_H
#define GCT_TRACE_NAME_PATTERN_H

#include <glib.h>
#include <stdbool.h>

/* The form of a name decides which of its parts a pattern may match, besides the whole. */
enum gct_name_form {
    GCT_PLAIN_NAME,
    /* "Plants.Tree" also matches "Tree", and Scheme's "<tree>" matches "tree". A type such as
     * "make at a.cc:3 (atomic)" is a piece of code and a kind of object, and matches either. */
    GCT_TYPE_NAME,
    /* "Plants.Tree:Build (int)" also matches "Plants.Tree:Build", "Tree:Build" and "Build".
     * "ns::make(int) at a.cc:3" also matches "ns::make(int)", "ns::make", "make" and "a.cc:3". */
    GCT_FUNCTION_NAME,
    /* "/src/lib/pool.c" also matches "lib/pool.c" and "pool.c". */
    GCT_FILE_NAME
};

GPatternSpec *gct_name_pattern_new(const char *text);

bool gct_name_matches(GPatternSpec *pattern, const char *name, enum gct_name_form form);

#endif
