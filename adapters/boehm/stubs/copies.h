/* Handles a process in which several plugins each bring their own copy of libgc. If they are all
 * loaded before any is called, all their references are bound to the one set of stubs, which can
 * serve only one copy. We then undo those bindings, and do not record. */
#ifndef GCT_BOEHM_COPIES_H
#define GCT_BOEHM_COPIES_H

#include "../functions.h"

/* Whether more than one loaded module defines `name`. */
bool gct_boehm_has_copies(const char *name);

/* Call the next two functions only after the stubs have been withdrawn; see visibility.h. */

/* Rebinds each reference that leads to a stub, as the dynamic linker would have bound it without
 * the stubs. */
void gct_boehm_bind_past_stubs(void);

/* Returns the function that `name` refers to in the module that contains `caller`, or NULL. */
gct_boehm_function gct_boehm_find_for_caller(const void *caller, const char *name);

#endif
