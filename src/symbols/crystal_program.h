/* What is known about one executable that the Crystal compiler has built. The files that name its
 * frames, classes and fields share this. */
#ifndef GCT_SYMBOLS_CRYSTAL_PROGRAM_H
#define GCT_SYMBOLS_CRYSTAL_PROGRAM_H

#include "symbols/binary.h"
#include "symbols/crystal_source.h"
#include "symbols/crystal_symbol.h"

struct gct_crystal_program {
    gct_binary *binary;
    gct_crystal_sources *sources;
    char *version;              /* of the compiler, or NULL */
    char *library;              /* the standard library's folder with a final slash, or NULL */
    GPtrArray *top_level_files; /* those outside the standard library that have top-level code */
    GHashTable *copies; /* from the entry of an inlined method to the symbol of its separate copy */
    GHashTable *source_names; /* from the entry of a method to the name that its source gives */
    /* From the path of each file that has methods to a GArray of the lines at which they are
     * declared. It is NULL until it is needed. */
    GHashTable *method_lines;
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

/* Returns the paths of the files that have methods. The caller frees the list, but not the paths.
 */
GList *gct_crystal_files_with_methods(struct gct_crystal_program *program);

/* Whether the debug information has a method that is declared after the line `first` of the file,
 * and no later than `last`. */
bool gct_crystal_has_method_between(struct gct_crystal_program *program, const char *path,
                                    unsigned first, unsigned last);

/* Returns the address of the entry to which all copies of a function refer. */
const void *gct_crystal_identity_of(Dwarf_Die *function);

/* The function in which a frame is. */
struct gct_crystal_function {
    const char *symbol; /* NULL if the function exists only as inlined code */
    /* The method's name alone, or for any other function its symbol. It is NULL if the frame has no
     * name at all. */
    const char *name;
    const char *file; /* where it is declared, or NULL */
    unsigned line;
    const void *identity; /* the same for all copies of the function; NULL without DWARF */
};

/* `place` is one of the frames at `offset`. */
struct gct_crystal_function gct_crystal_function_of(struct gct_crystal_program *program,
                                                    const struct gct_source_place *place,
                                                    uint64_t offset);

/* Returns a text such as "app.cr:41" for the block whose code begins at `offset`, or NULL. Free it
 * with g_free. */
char *gct_crystal_place_of_block(struct gct_crystal_program *program, uint64_t offset);

/* Whether the function only passes an allocation on to libgc. */
bool gct_crystal_is_allocator(const struct gct_crystal_program *program,
                              const struct gct_crystal_function *function);

#endif
