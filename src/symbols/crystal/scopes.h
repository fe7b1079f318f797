/* Finds the method and the type that a line of Crystal source is in, and the receiver of a call. */
#ifndef GCT_SYMBOLS_CRYSTAL_SCOPES_H
#define GCT_SYMBOLS_CRYSTAL_SCOPES_H

#include "symbols/crystal/source.h"

enum gct_crystal_def { GCT_CRYSTAL_NO_DEF, GCT_CRYSTAL_INSTANCE_DEF, GCT_CRYSTAL_CLASS_DEF };

/* Says how the line defines the method `name`. A method that a macro generates has no def. */
enum gct_crystal_def gct_crystal_def_at(gct_crystal_sources *sources, const char *path,
                                        unsigned line, const char *name);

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
