/* Shortens the names of C++ functions, as the demangler writes them. The name of a C function stays
 * as it is. Free the results with g_free. */
#ifndef GCT_SYMBOLS_CXX_NAMES_H
#define GCT_SYMBOLS_CXX_NAMES_H

/* Returns a name that fits into a table. Strings get their usual names. If the name is still long,
 * it loses its return type, and then as many levels of template arguments and parameters as
 * necessary. */
char *gct_readable_name(const char *name);

/* Returns only the scopes and the function, as in "std::vector::push_back". */
char *gct_bare_name(const char *name);

/* If the function is the one through which a std::function or a std::thread calls a lambda, this
 * returns the lambda's name, and otherwise NULL. */
char *gct_invoked_lambda(const char *name);

#endif
