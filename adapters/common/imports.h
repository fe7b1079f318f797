/* Redirects one module's calls of a library function, such as a runtime's calls of the C library.
 * The rest of the program is unaffected, and the replacement can call the real function by its
 * name. */
#ifndef GCT_ADAPTERS_IMPORTS_H
#define GCT_ADAPTERS_IMPORTS_H

#include <stdbool.h>

typedef void (*gct_any_function)(void);

/* `member` is any function of the module. Returns whether the module's calls of `name` now go to
 * `replacement`. */
bool gct_redirect_import(gct_any_function member, const char *name, gct_any_function replacement);

#endif
