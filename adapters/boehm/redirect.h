/* The functions that only some versions of libgc have get no preloaded stub, because a program that
 * looks for one would find the stub and call it where libgc lacks it. Where libgc has them, the
 * program's calls are turned to the adapter here instead. */
#ifndef GCT_BOEHM_REDIRECT_H
#define GCT_BOEHM_REDIRECT_H

#include "functions.h"

/* Call it once `targets` has the adapter's functions. */
void gct_boehm_redirect_newer(const gct_boehm_function *targets);

#endif
