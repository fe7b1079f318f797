/* Reads a Crystal program's source files. The debug information calls an inlined method only `new`
 * or `push`, and an optimised binary may not contain the name of a class at all. But it gives the
 * line and column of each declaration and call, where the source has the rest.
 *
 * This is no parser. It finds the declarations around a line by their indentation, and finds none
 * in code that is not indented. Lines and columns count from 1. */
#ifndef GCT_SYMBOLS_CRYSTAL_SOURCE_H
#define GCT_SYMBOLS_CRYSTAL_SOURCE_H

#include <glib.h>
#include <stdbool.h>

typedef struct gct_crystal_sources gct_crystal_sources;

/* A file that has changed since the binary was written counts as missing. */
gct_crystal_sources *gct_crystal_sources_new(const char *binary_path);
void gct_crystal_sources_free(gct_crystal_sources *sources);

/* Returns the text of a line, or NULL if the file or the line is missing. `path` may be NULL. */
const char *gct_crystal_line(gct_crystal_sources *sources, const char *path, unsigned line);

enum gct_crystal_def { GCT_CRYSTAL_NO_DEF, GCT_CRYSTAL_INSTANCE_DEF, GCT_CRYSTAL_CLASS_DEF };

/* Says how the line defines the method `name`. A method that a macro generates has no def. */
enum gct_crystal_def gct_crystal_def_at(gct_crystal_sources *sources, const char *path,
                                        unsigned line, const char *name);

enum gct_crystal_declaration_kind {
    GCT_CRYSTAL_TYPE,      /* `name` is its full name */
    GCT_CRYSTAL_PARENT,    /* the type with the full name `name` inherits or includes `other` */
    GCT_CRYSTAL_ALIAS,     /* `name` stands for `other`, which is empty unless it is one type */
    GCT_CRYSTAL_VALUE,     /* `name` is a constant or a type parameter */
    GCT_CRYSTAL_NEW_MACRO, /* `scope` has a macro that is called `new` */
};

struct gct_crystal_declaration {
    enum gct_crystal_declaration_kind kind;
    const char *scope; /* the full name of the type in whose body it is */
    const char *name;
    const char *other; /* as it is written, without type arguments */
};

typedef void gct_crystal_declaration_visitor(const struct gct_crystal_declaration *, void *data);

void gct_crystal_visit_declarations(gct_crystal_sources *sources, const char *path,
                                    gct_crystal_declaration_visitor *visit, void *data);

/* Appends the full paths of the files that this one requires by a relative path. The array must own
 * its texts. Some of the files may not exist. */
void gct_crystal_add_required_files(gct_crystal_sources *sources, const char *path,
                                    GPtrArray *paths);

/* Free the results of the functions below with g_free. */

/* Returns the full name of the type whose body has the line, which is empty outside any type. */
char *gct_crystal_type_around(gct_crystal_sources *sources, const char *path, unsigned line);

/* Returns a name such as "Store.open" for the method whose body has the line, or NULL. Sets
 * `def_line` to its first line. */
char *gct_crystal_method_around(gct_crystal_sources *sources, const char *path, unsigned line,
                                unsigned *def_line);

/* Returns the receiver of the call of `method` that begins at this column, such as "Hash" for
 * `Hash(K, V).new`. It is empty if the receiver is self, and NULL if it is not a constant. */
char *gct_crystal_receiver_at(gct_crystal_sources *sources, const char *path, unsigned line,
                              unsigned column, const char *method);

#endif
