/* Redirects Mono's own calls of the C library, where its API has no event for what we need to know.
 * The calls that the program's other modules make are left alone. */
#ifndef GCT_MONO_IMPORTS_H
#define GCT_MONO_IMPORTS_H

#include <stdbool.h>

/* Makes Mono call `replacement` in place of the function `name`. Returns false if Mono does not
 * import that function, or if its tables cannot be changed. */
bool gct_mono_redirect_import(const char *name, void (*replacement)(void));

#endif
