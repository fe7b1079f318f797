/* The threads that libgc knows: their beginnings, ends and names. */
#ifndef GCT_BOEHM_THREADS_H
#define GCT_BOEHM_THREADS_H

#include "libgc.h"

void gct_boehm_watch_threads(gct_boehm_function *targets, bool with_stacks);

/* These two may be called with the world stopped. */
bool gct_boehm_has_had_other_threads(void);
/* Whether libgc may have registered a new thread that has not yet been announced. */
bool gct_boehm_is_thread_starting(void);

#endif
