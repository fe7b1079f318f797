/* Carries a recording across fork. The child has neither the drain nor the rings. It opens a trace
 * of its own when it first emits an event.
 *
 * The host's fork handlers and signal handlers may run in the child before our handler does. So the
 * forking thread's write cursor stays closed during the fork, and every function that uses the
 * rings first calls gct_notice_fork, to find out whether it is running in the child. */
#ifndef GCT_RECORD_FORK_H
#define GCT_RECORD_FORK_H

#include "record/thread.h"

/* Installs the fork handlers, once. */
void gct_watch_forks(void);

void gct_become_child_if_forked(void);

/* Returns whether the calling thread is inside fork. The load is relaxed because only this thread
 * stores to the variable. */
static inline bool gct_is_forking(void)
{
    return atomic_load_explicit(&gct_self.forking_from, memory_order_relaxed) != 0;
}

/* Resets the session if this is a new child whose fork handler has not run yet. Call it before
 * using the session. It may run in a signal handler or with the world stopped. */
static inline void gct_notice_fork(void)
{
    if (gct_is_forking())
        gct_become_child_if_forked();
}

#endif
