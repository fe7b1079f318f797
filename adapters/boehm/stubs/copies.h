/* Plugins may each bring a copy of libgc. If several are loaded before any is called, all of their
 * references have been bound to the one set of stubs, which can serve only one copy. */
#ifndef GCT_BOEHM_COPIES_H
#define GCT_BOEHM_COPIES_H

#include "../functions.h"

/* Whether more than one loaded module defines `name`. */
bool gct_boehm_has_copies(const char *name);

/* The stubs must have been withdrawn before these two are called; see visibility.h. */

/* Binds each reference that leads to a stub as the dynamic linker would have without the stubs. */
void gct_boehm_bind_past_stubs(void);

/* Returns the function that the module of `caller` means by `name`, or NULL. */
gct_boehm_function gct_boehm_find_for_caller(const void *caller, const char *name);

#endif
