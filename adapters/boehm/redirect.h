/* Watches the functions that only some versions of libgc have. They get no preloaded stub, because
 * a program that tests for one would find the stub and call it even if its libgc lacks the
 * function. If libgc does have them, the program's calls are redirected to the adapter. */
#ifndef GCT_BOEHM_REDIRECT_H
#define GCT_BOEHM_REDIRECT_H

#include "functions.h"

/* Call it once `targets` has the adapter's functions. */
void gct_boehm_redirect_newer(const gct_boehm_function *targets);

#endif
