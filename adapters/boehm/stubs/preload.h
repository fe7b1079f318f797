/* What the files of the preloaded stubs share. */
#ifndef GCT_BOEHM_PRELOAD_H
#define GCT_BOEHM_PRELOAD_H

#include "../libc_hooks.h"

/* NULL until the adapter is loaded. */
extern const struct gct_boehm_libc_hooks *_Atomic gct_boehm_hooks;

/* Call it before the program installs a seccomp filter. No recording starts or goes on after it. */
void gct_boehm_before_filter(void);

/* Makes the stubs whose functions have been unloaded look for new ones at their next call. */
void gct_boehm_unbind_unloaded(void);

#endif
