/* Finds the class for which a name in a Crystal program's source stands. It follows the compiler's
 * rules for namespaces, ancestors and aliases, as far as single lines of the source show them. */
#ifndef GCT_SYMBOLS_CRYSTAL_CONSTANTS_H
#define GCT_SYMBOLS_CRYSTAL_CONSTANTS_H

#include "symbols/crystal/source.h"

typedef struct gct_crystal_constants gct_crystal_constants;

/* `sources` must outlive the result. */
gct_crystal_constants *gct_crystal_constants_new(gct_crystal_sources *sources);
void gct_crystal_constants_free(gct_crystal_constants *constants);

/* Adds the declarations of a file, and of those that it requires by a relative path. */
void gct_crystal_constants_read(gct_crystal_constants *constants, const char *path);

/* Returns the full name of the type that `written` means in the body of the type `scope`. Returns
 * NULL if that is not known, as for a type parameter or a constant that holds a class. The result
 * is valid as long as `constants`. */
const char *gct_crystal_resolve(gct_crystal_constants *constants, const char *scope,
                                const char *written);

/* Whether `type.new` can be the method that is generated for an `initialize` of the type `owner`.
 * Both are full names. `owner` is empty if it is not known. */
bool gct_crystal_has_new_of(gct_crystal_constants *constants, const char *type, const char *owner);

#endif
