/* Walks native stacks, for allocations and for CPU samples. */
#ifndef GCT_BOEHM_UNWINDING_H
#define GCT_BOEHM_UNWINDING_H

#include <stddef.h>
#include <stdint.h>

/* More would cost a recursive interpreter thousands of new frames a second. */
#define GCT_BOEHM_MAX_FRAMES 32U

/* Fills in an address within each call on the thread's stack, from the call that returns to
 * `caller` outwards, and returns how many: at least that one. An address in generated code is the
 * last. It needs the caches of address_cache.h, and a thread's first walk calls malloc. */
size_t gct_boehm_unwind(uintptr_t caller, uint64_t calls[GCT_BOEHM_MAX_FRAMES]);

void gct_boehm_give_samples_stacks(void);

#endif
