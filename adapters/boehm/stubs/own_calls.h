/* Makes libgc's calls of its own allocators bypass the stubs. libgc makes those calls through the
 * dynamic linker's table, so one allocation would pass through the stubs up to four times.
 *
 * A flag for "inside libgc" would be simpler. But it would hide what finalizers allocate, and it
 * would stay set if an out-of-memory handler threw an exception. */
#ifndef GCT_BOEHM_OWN_CALLS_H
#define GCT_BOEHM_OWN_CALLS_H

#include "../functions.h"

/* Binds each of `names` to the matching function, in the library that contains `code`. If the table
 * cannot be written, it returns false and sets errno. */
bool gct_boehm_bind_own_calls(const void *code, const char *const *names,
                              const gct_boehm_function *functions, size_t count);

#endif
