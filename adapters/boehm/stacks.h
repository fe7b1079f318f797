/* Where the threads' stacks are, and which part of each libgc scans. Many builds of libgc do not
 * show that part, so it is also worked out here as libgc does: from the place where the thread was
 * stopped or entered GC_do_blocking, up to the bottom that libgc has for it. */
#ifndef GCT_BOEHM_STACKS_H
#define GCT_BOEHM_STACKS_H

#include "libgc.h"

struct gct_boehm_stack {
    uintptr_t start;
    size_t size;
    uint64_t thread;
};

void gct_boehm_watch_stacks(gct_boehm_function *targets);

/* These three are about the calling thread. The second is for when libgc has registered it. */
void gct_boehm_add_stack(void);
void gct_boehm_look_up_stack_bottom(void);
void gct_boehm_drop_stack(void);

/* The rest are for the collecting thread, in this order. The first comes before the world stops. */
void gct_boehm_prepare_stacks(bool has_other_threads);

/* libgc has signalled this thread to stop. Returns false if its stack is not known. */
bool gct_boehm_note_suspension(const void *thread);

/* Calls `push`, in which libgc pushes the stacks, and then visits the parts that libgc has not
 * shown. Returns how many threads have a stack that is neither shown nor visited. */
unsigned gct_boehm_visit_hidden_stacks(void (*push)(void), gct_boehm_range_visitor *visit);

/* Within `push`, libgc or else the program has pushed this range. */
void gct_boehm_note_shown_stack(uintptr_t start, uintptr_t end, bool is_by_libgc);

/* Whether libgc has shown the stacks in every marking so far. */
bool gct_boehm_are_stacks_shown(void);

bool gct_boehm_stack_around(uintptr_t address, struct gct_boehm_stack *stack);

#endif
