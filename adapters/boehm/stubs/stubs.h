/* What stands in for libgc's functions in a program. Each stub is one jump, so the adapter sees the
 * program's own return address, and a call that it does not want goes straight to libgc.
 *
 * The stubs are preloaded into every process of a run. So they need no library, not even a
 * particular libc, and the adapter is loaded only when the first of them is called. */
#ifndef GCT_BOEHM_STUBS_H
#define GCT_BOEHM_STUBS_H

#include "../functions.h"

extern gct_boehm_function gct_boehm_targets[GCT_BOEHM_REPLACED_COUNT];

/* The targets that the stubs begin with, each of which calls gct_boehm_bind. */
extern const gct_boehm_function gct_boehm_first_targets[GCT_BOEHM_REPLACED_COUNT];

/* Gives this stub, and all others that it can, a target. `caller` is where the stub returns to.
 * It comes from preload.c or from linked.c. */
void gct_boehm_bind(enum gct_boehm_index wanted, const void *caller);

/* From preload.c, for both. */
#define GCT_BOEHM_LOAD_ADAPTER "gct_boehm_load_adapter"
GCT_BOEHM_EXPORT void gct_boehm_load_adapter(struct gct_boehm_binding *binding);

#endif
