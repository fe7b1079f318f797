/* Takes a snapshot of the heap as it was at the end of the evaluation.
 *
 * Nix seldom collects, its heap is usually largest at the end, and nearly all of it is held only by
 * the stack. No moment is known to be the end until that stack is gone. So the stack is copied from
 * time to time, and when Nix destroys its evaluator, the latest copy serves as roots for one more
 * collection. The copy is hidden from all other collections, and it is used only if there has been
 * none since it was made, so every object that it refers to is still intact. */
#ifndef GCT_NIX_LAST_SNAPSHOT_H
#define GCT_NIX_LAST_SNAPSHOT_H

#include <stdbool.h>

/* Call it on the thread that will evaluate. The functions below do nothing on any other thread, or
 * if the settings do not ask for a last snapshot. */
void gct_nix_prepare_last_snapshot(void);

/* Call it during an allocation that the evaluation makes. */
void gct_nix_copy_stack_if_due(bool is_sample);

void gct_nix_take_last_snapshot(void);

#endif
