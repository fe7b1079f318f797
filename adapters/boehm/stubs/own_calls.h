/* libgc calls its own functions through the dynamic linker's table, so one allocation would pass
 * the stubs up to four times. A flag for "inside libgc" would hide what finalizers allocate, and
 * stay set when an out-of-memory handler throws. So the table is made to bypass the stubs. */
#ifndef GCT_BOEHM_OWN_CALLS_H
#define GCT_BOEHM_OWN_CALLS_H

#include "../functions.h"

/* In the library that holds `code`, binds each of `names` to its function. False with errno set if
 * the table cannot be written. */
bool gct_boehm_bind_own_calls(const void *code, const char *const *names,
                              const gct_boehm_function *functions, size_t count);

#endif
