/* Turns a thread's native stack into places in .nix files. */
#ifndef GCT_NIX_STACKS_H
#define GCT_NIX_STACKS_H

#include "../language.h"

void gct_nix_walk_allocation(struct gct_language_stack *stack);
void gct_nix_walk_sample(void *context, struct gct_frames *native,
                         struct gct_language_stack *stack);
void gct_nix_describe_frame(uint64_t place, struct gct_language_frame *frame);

/* Adds the one frame that stands for Nix's own preparations. */
void gct_nix_add_start_up(struct gct_language_stack *stack);

/* Makes the walks find frames, or none. They find none at first. */
void gct_nix_enable_stacks(bool is_enabled);

#endif
