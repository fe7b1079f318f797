/* Tracks where the threads' stacks are, and which part of each libgc scans. In many builds we
 * cannot observe libgc pushing that part (see roots.h). So we also work it out as libgc does: it
 * runs from the point where the thread was stopped or entered GC_do_blocking, up to the bottom that
 * libgc has recorded for the thread. */
#ifndef GCT_BOEHM_THREAD_STACKS_H
#define GCT_BOEHM_THREAD_STACKS_H

#include "libgc.h"

#include <pthread.h>

struct gct_boehm_stack {
    uintptr_t start;
    size_t size;
    uint64_t thread;
    pthread_t handle;
};

void gct_boehm_watch_stacks(gct_boehm_function *targets);

/* These three act on the calling thread. Call the second once libgc has registered the thread. */
void gct_boehm_add_stack(void);
void gct_boehm_look_up_stack_bottom(void);
void gct_boehm_drop_stack(void);

/* The collecting thread calls the following functions, in this order. It calls the first before the
 * world stops. */
void gct_boehm_prepare_stacks(bool has_other_threads);

/* Notes that libgc has signalled `thread` to stop. Returns false if its stack is not known. */
bool gct_boehm_note_suspension(const void *thread);

/* Calls `push`, in which libgc pushes the stacks, and then visits the parts that were not observed.
 * Returns the number of threads whose stacks were neither observed nor visited. */
unsigned gct_boehm_visit_unobserved_stacks(void (*push)(void), gct_boehm_range_visitor *visit);

/* Call this during `push`, for each range that libgc or the program is observed to push. */
void gct_boehm_note_observed_stack(uintptr_t start, uintptr_t end, bool is_by_libgc);

/* Whether libgc's pushing of the stacks has been observed in every marking so far. */
bool gct_boehm_are_stacks_observed(void);

/* Finds the thread's stack that contains `address`. Returns false if there is none. */
bool gct_boehm_stack_around(uintptr_t address, struct gct_boehm_stack *stack);

/* Whether a range that the program has registered as roots is the stack of a coroutine. */
bool gct_boehm_looks_like_stack(uintptr_t start, uintptr_t end);

#endif
