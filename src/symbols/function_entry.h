/* Reads the facts about one function from its DWARF entry, or from that of an inlined copy. */
#ifndef GCT_SYMBOLS_FUNCTION_ENTRY_H
#define GCT_SYMBOLS_FUNCTION_ENTRY_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* No entry is nested deeper than this, unless the file is damaged. */
#define GCT_MAX_DWARF_NESTING 256U

/* Returns the mangled name, or NULL if the function has none. */
const char *gct_linkage_name(Dwarf_Die *function);

/* Returns the function's name after those of the namespaces, classes and functions around it, or
 * NULL. GCC gives no mangled name to a C++ function that is local to its file, such as a lambda.
 * Free the result with g_free. */
char *gct_qualified_name(Dwarf_Die *function);

/* Whether the function returns `void *` or `char *`. */
bool gct_returns_untyped_memory(Dwarf_Die *function);

#endif
