/* What the calling thread is doing inside libgc. Several parts of the adapter need to know this,
 * and keeping it here spares them from depending on each other. Each variable has one writer. */
#ifndef GCT_BOEHM_STATE_H
#define GCT_BOEHM_STATE_H

#include "libgc.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

/* A thread that is allocating or collecting may hold libgc's lock. allocations.c sets the first
 * flag, but only if snapshots are wanted. collections.c sets the second. */
extern GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_allocating;
extern GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_collecting;

/* Set by collection_requests.c while the thread runs a collection that is only for a snapshot. */
extern GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_collecting_on_request;

/* Set by teardown.c once the thread is running the program's exit handlers. */
extern GCT_BOEHM_THREAD_LOCAL bool gct_boehm_is_exiting;

/* The process in which the adapter started or the last collection ended. In a forked child it is
 * the parent until the child has collected. collections.c sets it. */
extern _Atomic pid_t gct_boehm_last_collector;

#pragma GCC visibility pop

#endif
