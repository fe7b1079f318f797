/* Walks native stacks, for allocations and for CPU samples. */
#ifndef GCT_BOEHM_UNWINDING_H
#define GCT_BOEHM_UNWINDING_H

#include <stddef.h>
#include <stdint.h>

/* With more frames, a recursive interpreter would define thousands of new ones each second. */
#define GCT_BOEHM_MAX_FRAMES 32U

/* Fills in an address within each call on the thread's stack, starting with the call that returns
 * to `caller` and going outwards. Returns how many it found, which is at least one. The walk ends
 * at the first address in generated code.
 *
 * The caches of address_cache.h must exist. A thread's first walk calls malloc. */
size_t gct_boehm_unwind(uintptr_t caller, uint64_t calls[GCT_BOEHM_MAX_FRAMES]);

/* Makes the CPU sampler use this unwinder. */
void gct_boehm_give_samples_stacks(void);

#endif
