/* Finds the thread for which a collector waits longest when it stops the world.
 *
 * Neither Mono nor libgc reports when a thread has stopped. But in both, the stopping thread waits
 * on a semaphore, which each other thread posts as it stops. So we redirect the runtime's own calls
 * of the semaphore functions, and time the posts. This works whether a signal stops a thread or it
 * stops itself at a safe point.
 *
 * Mono stops threads in rounds: first those that run managed code, and then by signals those in
 * native code. A thread's delay therefore counts from the start of the wait in its own round. */
#ifndef GCT_ADAPTERS_SLOWEST_THREAD_H
#define GCT_ADAPTERS_SLOWEST_THREAD_H

#include "imports.h"

/* Redirects the calls of the module that contains `runtime_function`. Pass false for `has_rounds`
 * if the runtime repeats its signal to a thread that is late, since that begins no new round. */
void gct_watch_stops(gct_any_function runtime_function, bool has_rounds);

/* The stopping thread calls these after `world_stopping` and after `world_stopped`. The second logs
 * a `slowest_thread` event if one thread held the stop up. They take no lock. */
void gct_begin_stop(void);
void gct_end_stop(void);

#endif
