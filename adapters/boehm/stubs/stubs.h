/* The stubs: functions with libgc's names, which the program calls in place of libgc's own. Each
 * stub is a single jump to its target. So the adapter sees the program's own return address, and a
 * call that the adapter does not watch goes straight to libgc.
 *
 * `gctrail record` preloads the stubs into every process that it starts. They therefore depend on
 * no library, not even on a particular libc, and they load the adapter only when one of them is
 * first called. A program with a static libgc links them instead; see linked.c. */
#ifndef GCT_BOEHM_STUBS_H
#define GCT_BOEHM_STUBS_H

#include "../functions.h"

extern gct_boehm_function gct_boehm_targets[GCT_BOEHM_REPLACED_COUNT];

/* The initial targets of the stubs, each of which calls gct_boehm_bind. */
extern const gct_boehm_function gct_boehm_first_targets[GCT_BOEHM_REPLACED_COUNT];

/* Finds a target for the stub `wanted`, and for as many others as possible. `caller` is the stub's
 * return address. preload.c and linked.c each define this function. */
void gct_boehm_bind(enum gct_boehm_index wanted, const void *caller);

/* preload.c defines this, and linked.c finds it by name. */
#define GCT_BOEHM_LOAD_ADAPTER "gct_boehm_load_adapter"
GCT_BOEHM_EXPORT void gct_boehm_load_adapter(struct gct_boehm_binding *binding);

#endif
