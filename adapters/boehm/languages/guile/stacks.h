/* Walks the stack of Guile's VM, and describes the places that it finds. The place of an
 * instruction in an image or in a stub is its address. */
#ifndef GCT_GUILE_STACKS_H
#define GCT_GUILE_STACKS_H

#include "../language.h"

/* These three are hooks of the module. */
void gct_guile_walk_allocation(uintptr_t caller, struct gct_language_stack *stack);
void gct_guile_walk_sample(void *context, struct gct_frames *native,
                           struct gct_language_stack *stack);
void gct_guile_describe_place(uint64_t place, struct gct_language_frame *frame);

#endif
