/* The threads that libgc knows, and where their stacks are. */
#ifndef GCT_BOEHM_THREADS_H
#define GCT_BOEHM_THREADS_H

#include "libgc.h"

struct gct_boehm_stack {
    uintptr_t start;
    size_t size;
    uint64_t thread;
};

void gct_boehm_watch_threads(gct_boehm_function *targets, bool with_stacks);

/* Announces the calling thread, unless it has been. */
void gct_boehm_note_thread(void);

/* These two may be called with the world stopped. */
bool gct_boehm_stack_around(uintptr_t address, struct gct_boehm_stack *stack);
bool gct_boehm_has_had_other_threads(void);

#endif
