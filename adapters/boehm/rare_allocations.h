/* Samples rare allocations more densely than once in 64 KiB, in a runtime that takes free lists.
 *
 * A leak should be named after a record of the program, but a record is small, and thousands of
 * them may leave no sample among the program's garbage. Two sorts of allocation are rare:
 *   - The batch of a site that has not asked for any of the last few hundred. It is picked, which
 *     makes it a sample for certain, and it then stands only for itself.
 *   - Single objects, while nearly all bytes come in batches. Each then counts several times
 *     towards the next sample, which weighs that much less.
 *
 * Neither choice depends on whether the allocation would have been sampled, so estimates stay
 * unbiased. Each adds at most an eighth to the number of samples. */
#ifndef GCT_BOEHM_RARE_ALLOCATIONS_H
#define GCT_BOEHM_RARE_ALLOCATIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Call this for every batch. `site` is any number that tells the sites apart. */
bool gct_boehm_picks_batch(uintptr_t site);

#pragma GCC visibility push(hidden)
extern _Atomic unsigned char gct_boehm_density_shift;
#pragma GCC visibility pop

/* A single object counts as its size shifted left by this. Relaxed order is enough, because any
 * value is right as long as the weight uses the same one. */
static inline unsigned gct_boehm_density(void)
{
    return atomic_load_explicit(&gct_boehm_density_shift, memory_order_relaxed);
}

/* Call this for each sample. If it is never called, the density stays 0. */
void gct_boehm_adapt_density(uint64_t weight, bool is_batch);

#endif
