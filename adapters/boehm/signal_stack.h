/* Under --cpu, a signal comes wherever a thread is, which may be near the end of a small stack or
 * of a coroutine's. So each thread that libgc knows gets an alternate stack for the sampler's
 * handler, unless it has one. */
#ifndef GCT_BOEHM_SIGNAL_STACK_H
#define GCT_BOEHM_SIGNAL_STACK_H

/* Until this has been called, the other function does nothing. */
void gct_boehm_use_signal_stacks(void);

/* Gives the calling thread its stack, or takes it away if it has become a danger. Call it when a
 * thread joins libgc, and when it starts another. */
void gct_boehm_update_signal_stack(void);

#endif
