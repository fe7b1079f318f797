/* Shortens the names of C++ functions, as the demangler writes them. Both functions leave the name
 * of a C function as it is. Free their results with g_free. */
#ifndef GCT_SYMBOLS_CXX_NAMES_H
#define GCT_SYMBOLS_CXX_NAMES_H

/* Returns a name that fits into a table. Strings get their usual names. If the name is still long,
 * it loses its return type, and then as many levels of template arguments and parameters as
 * necessary. */
char *gct_readable_name(const char *name);

/* Returns only the scopes and the function, as in "std::vector::push_back". */
char *gct_bare_name(const char *name);

#endif
