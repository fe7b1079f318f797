/* Records the start, the end and the name of each thread that libgc knows. */
#ifndef GCT_BOEHM_THREADS_H
#define GCT_BOEHM_THREADS_H

#include "libgc.h"

void gct_boehm_watch_threads(gct_boehm_function *targets, bool with_stacks);

/* Call this for each sampled allocation. It logs the thread's name once the program has set one. */
void gct_boehm_check_thread_name(void);

/* These two may be called with the world stopped. */
bool gct_boehm_has_had_other_threads(void);
/* Whether libgc may have registered a new thread that we have not logged yet. */
bool gct_boehm_is_thread_starting(void);

#endif
