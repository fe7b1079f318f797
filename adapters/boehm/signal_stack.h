/* Gives each thread that libgc knows an alternate signal stack, unless it has one. Under --cpu the
 * sampler's signal can arrive at any point, even when a small stack or a coroutine's stack has no
 * room left for the handler. */
#ifndef GCT_BOEHM_SIGNAL_STACK_H
#define GCT_BOEHM_SIGNAL_STACK_H

/* Until this has been called, gct_boehm_update_signal_stack does nothing. */
void gct_boehm_use_signal_stacks(void);

/* Gives the calling thread an alternate stack, or removes it if the program has installed a handler
 * that makes it unsafe. Call this when a thread registers with libgc, and when it starts
 * another. */
void gct_boehm_update_signal_stack(void);

/* Call this when the thread begins to exit. A program may free its own alternate stack in a
 * destructor without removing it, as Nix does, and a sample would then be written to freed memory.
 * So this puts a stack of the same size in its place. */
void gct_boehm_replace_signal_stack(void);

/* If the calling thread's own alternate stack is smaller than one of ours, this replaces it. */
void gct_boehm_enlarge_signal_stack(void);

#endif
