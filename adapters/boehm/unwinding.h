/* Walks native stacks, for allocations and for CPU samples. */
#ifndef GCT_BOEHM_UNWINDING_H
#define GCT_BOEHM_UNWINDING_H

#include "unwind_step.h"

#include <gctrail/record.h>

/* Finds the bounds of the calling thread's stack, unless it has done so before. Until then, a walk
 * makes a system call for each page of the stack. This calls malloc. */
void gct_boehm_look_up_own_stack(void);

/* Returns the part of the thread's own stack that is in use. If `sp` is in a stack whose bounds
 * we do not know, such as a coroutine's, the range ends with its page. */
struct gct_readable_range gct_boehm_readable_above(uintptr_t sp);

/* Fills in an address within each call on the thread's stack, starting with the call that returns
 * to `caller` and going outwards. Returns how many it found, which is at least one. The walk ends
 * at the first address in generated code. The caches of address_cache.h must exist. */
size_t gct_boehm_unwind(uintptr_t caller, uint64_t *calls, size_t capacity);

/* There are two reads for a frame that has a frame pointer, and otherwise one. */
#define GCT_MAX_STACK_READS 160U

/* The words of the stack that decided the course of a walk, in the order of their use. */
struct gct_stack_reads {
    bool is_complete; /* false if there were too many, or if a frame had no cached layout */
    size_t count;
    uintptr_t addresses[GCT_MAX_STACK_READS];
};

/* Does what gct_boehm_unwind does, and fills in `reads`. */
size_t gct_boehm_unwind_noting_reads(uintptr_t caller, uint64_t *calls, size_t capacity,
                                     struct gct_stack_reads *reads);

/* Is given a frame, and returns whether the walk should go on. `place` is the last byte of the
 * frame's call, or the interrupted instruction. `sp` is the frame's stack pointer there. */
typedef bool gct_boehm_frame_visitor(uintptr_t place, uintptr_t sp, void *data);

/* Visits the frames of the calling thread from the innermost outwards, starting with the adapter's
 * own. The caches must exist. The visitor must end the walk at some depth, since a wrong unwind
 * table can lead in a circle. */
void gct_boehm_visit_frames(gct_boehm_frame_visitor *visit, void *data);

/* Does the same in a signal handler, for the frames that its `context` describes. */
void gct_boehm_visit_sampled_frames(void *context, gct_boehm_frame_visitor *visit, void *data);

/* A gct_frame_walker that adds the native addresses of a CPU sample. */
void gct_boehm_unwind_sample(void *context, struct gct_frames *frames);

#endif
