/* What the files of the preloaded stubs share. */
#ifndef GCT_BOEHM_PRELOAD_H
#define GCT_BOEHM_PRELOAD_H

#include "../libc_hooks.h"

/* NULL until the adapter is loaded. */
extern const struct gct_boehm_libc_hooks *_Atomic gct_boehm_hooks;

/* Call this before the program installs a seccomp filter. It ends the recording, and keeps a new
 * one from starting. */
void gct_boehm_before_filter(void);

/* Resets each stub whose target has been unloaded, so that its next call looks the function up
 * again. */
void gct_boehm_unbind_unloaded(void);

#endif
