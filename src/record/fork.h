/* Carries a recording across fork. The child has neither the drain nor the rings, and opens a trace
 * of its own if it ever emits.
 *
 * The host's fork handlers and signal handlers may run in the child before ours. So the forking
 * thread's lane stays shut during the fork, and each way to the rings first looks which side of it
 * this is. */
#ifndef GCT_RECORD_FORK_H
#define GCT_RECORD_FORK_H

#include "record/thread.h"

/* Installs the fork handlers, once. */
void gct_watch_forks(void);

void gct_become_child_if_forked(void);

static inline bool gct_is_forking(void)
{
    return atomic_load_explicit(&gct_self.forking_from, memory_order_relaxed) != 0;
}

/* Call it before touching the session. Safe in a signal handler. */
static inline void gct_notice_fork(void)
{
    if (gct_is_forking())
        gct_become_child_if_forked();
}

#endif
