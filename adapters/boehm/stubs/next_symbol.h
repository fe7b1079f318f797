/* Finds the definitions that the preloaded stubs stand in front of. */
#ifndef GCT_BOEHM_NEXT_SYMBOL_H
#define GCT_BOEHM_NEXT_SYMBOL_H

#include "../functions.h"

/* Returns the function that the program would reach by this name without the stubs, or NULL. The
 * libraries of plugins count too. For a variable it returns the copy that is in use, which may be
 * the program's. It does not allocate. */
gct_boehm_function gct_boehm_find_next(const char *name);

/* Ends the process as the dynamic linker would have, for a call of a function that nobody has. */
_Noreturn void gct_boehm_exit_for_lack_of(const char *name);

#endif
