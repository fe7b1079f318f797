/* Puts work off until the calling thread has released the collector's lock.
 *
 * Mono raises all the events of a pause under that lock. A stack walk there can deadlock: it takes
 * the locks of the loader and of the domain, and another thread may hold those while it waits to
 * allocate. Mono has no later event, so we redirect its calls of pthread_mutex_unlock. The work
 * then runs where Mono would report a new object, with the same frames still on the stack. */
#ifndef GCT_MONO_COLLECTOR_LOCK_H
#define GCT_MONO_COLLECTOR_LOCK_H

#include <stdbool.h>

/* Call this once the runtime has started, without the collector's lock. */
void gct_mono_find_collector_lock(void);

/* Call this with the collector's lock. It replaces any work that this thread has put off. If the
 * lock has not been found, it returns false and `work` never runs. */
bool gct_mono_run_after_unlock(void (*work)(void));

#endif
