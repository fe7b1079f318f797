/* The stack on which the CPU sampler's handler runs. The interrupted stack may be a coroutine's, or
 * about to overflow, and a thread's alternate stack is only as large as the program's own handlers
 * need. So the sampler leaves nothing on either but the kernel's signal frame. */
#ifndef GCT_RECORD_SAMPLER_STACK_H
#define GCT_RECORD_SAMPLER_STACK_H

/* Maps a stack above a guard page, and returns its top. On failure it returns NULL and sets
 * errno. */
char *gct_cpu_stack_map(void);

/* Calls function(argument) on the stack whose top is `top`. An unwinder can find its way back to
 * the caller's stack. On processors other than x86 and AArch64 this is a plain call. It may run in
 * a signal handler. */
__attribute__((visibility("hidden"))) void gct_call_on_stack(void *argument,
                                                             void (*function)(void *), char *top);

#endif
