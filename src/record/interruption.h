/* Reads from a signal handler's context what the interrupted thread was doing. */
#ifndef GCT_RECORD_INTERRUPTION_H
#define GCT_RECORD_INTERRUPTION_H

#include <gctrail/ending.h>

#include <ucontext.h>

/* Returns the address of the interrupted instruction, or 0 on a processor that we do not know. */
uintptr_t gct_interrupted_address(const ucontext_t *context);

/* The handler must have been installed with SA_RESTART. */
struct gct_interruption gct_interruption_of(const ucontext_t *context);

#endif
