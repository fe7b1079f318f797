/* What is known about one executable that the Crystal compiler has built. The files that name its
 * frames, classes and fields share this. */
#ifndef GCT_SYMBOLS_CRYSTAL_PROGRAM_H
#define GCT_SYMBOLS_CRYSTAL_PROGRAM_H

#include "symbols/binary.h"
#include "symbols/crystal/methods.h"
#include "symbols/crystal/source.h"
#include "symbols/crystal/symbol.h"

/* Every program has this file of the standard library, and passes blocks from it to libgc. */
#define GCT_CRYSTAL_COLLECTOR_FILE "gc/boehm.cr"

struct gct_crystal_program {
    gct_binary *binary;
    gct_crystal_sources *sources;
    char *version;              /* of the compiler, or NULL */
    char *library;              /* the standard library's folder with a final slash, or NULL */
    GPtrArray *top_level_files; /* those outside the standard library that have top-level code */
    GHashTable *copies; /* from the entry of an inlined method to the symbol of its separate copy */
    GHashTable *source_names; /* from the entry of a method to the name that its source gives */
    gct_crystal_methods *methods;
    const char *missing_source; /* the first file that was needed for a name but was missing */
};

/* Returns NULL if the binary is not a Crystal program. */
struct gct_crystal_program *gct_crystal_program_open(gct_binary *binary);
void gct_crystal_program_close(struct gct_crystal_program *program);

/* Returns the part of a path within the standard library, such as "string/builder.cr", or NULL if
 * the file lies elsewhere. `path` may be NULL. */
const char *gct_crystal_library_file(const struct gct_crystal_program *program, const char *path);

/* Returns GCT_ROLE_LIBRARY for the standard library and for shards, and else GCT_ROLE_PROGRAM. */
enum gct_role gct_crystal_role_of_file(const struct gct_crystal_program *program, const char *path);

/* Whether the file can be read. If not, it may become the program's `missing_source`. */
bool gct_crystal_has_source(struct gct_crystal_program *program, const char *path);

#endif
