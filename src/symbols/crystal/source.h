/* Reads a Crystal program's source files. The debug information calls an inlined method only `new`
 * or `push`, and an optimised binary may not contain the name of a class at all. But it gives the
 * line and column of each declaration and call, where the source has the rest.
 *
 * It finds the declarations around a line by their indentation, and finds none
 * in code that is not indented. Lines and columns count from 1. */
#ifndef GCT_SYMBOLS_CRYSTAL_SOURCE_H
#define GCT_SYMBOLS_CRYSTAL_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <time.h>

typedef struct gct_crystal_sources gct_crystal_sources;

/* Says whether a file can be the one that was compiled. It may read the file's lines. */
typedef bool gct_crystal_source_check(gct_crystal_sources *sources, const char *path, void *data);

/* A file counts as missing if it is newer than `built`, or fails `check`, which may be NULL. */
gct_crystal_sources *gct_crystal_sources_new(struct timespec built, gct_crystal_source_check *check,
                                             void *data);
void gct_crystal_sources_free(gct_crystal_sources *sources);

/* Returns the text of a line, or NULL if the file or the line is missing. `path` may be NULL. */
const char *gct_crystal_line(gct_crystal_sources *sources, const char *path, unsigned line);

/* Returns the line that opens the type or method around this one, or 0. */
unsigned gct_crystal_outer_line(gct_crystal_sources *sources, const char *path, unsigned line);

#endif
