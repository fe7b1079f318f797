/* Finds the real definitions of the functions that the preloaded stubs replace. */
#ifndef GCT_BOEHM_NEXT_SYMBOL_H
#define GCT_BOEHM_NEXT_SYMBOL_H

#include "../functions.h"

/* Returns the function that `name` would refer to without the stubs, or NULL. It also searches the
 * libraries that plugins have loaded. For a variable it returns the copy that is in use, which may
 * be in the program. It does not allocate. */
gct_boehm_function gct_boehm_find_next(const char *name);

/* Ends the process as the dynamic linker would on a call of a function that no library defines. */
_Noreturn void gct_boehm_exit_undefined_symbol(const char *name);

#endif
