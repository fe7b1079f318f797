/* The stack on which the CPU sampler's handler runs. The interrupted stack may be a coroutine's, or
 * about to overflow, and a thread's alternate stack is only as large as the program's own handlers
 * need. So the sampler leaves nothing on either but the kernel's signal frame. */
#ifndef GCT_RECORD_CPU_STACK_H
#define GCT_RECORD_CPU_STACK_H

/* Maps a stack above a guard page, and returns its top. NULL, with errno set, on failure. */
char *gct_cpu_stack_map(void);

/* Calls function(argument) on that stack. An unwinder finds its way back to the caller's. On other
 * processors than x86 and AArch64 it is a plain call. */
__attribute__((visibility("hidden"))) void gct_call_on_stack(void *argument,
                                                             void (*function)(void *), char *top);

#endif
