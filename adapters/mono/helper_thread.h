/* The module's one thread, which does the work that cannot wait for an event of the program. It is
 * not attached to Mono while it sleeps, so it never delays a collection or the program's exit. */
#ifndef GCT_MONO_HELPER_THREAD_H
#define GCT_MONO_HELPER_THREAD_H

#include <stdbool.h>

/* Starts the thread, which calls `tick` once a second and `serve` whenever it is woken. Returns
 * whether it has started. Call this once Mono has unblocked its signals, which the thread needs. */
bool gct_mono_start_helper(void (*tick)(void), void (*serve)(void));

/* A signal handler may call this. */
void gct_mono_wake_helper(void);

#endif
