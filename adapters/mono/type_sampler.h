/* Picks a few objects of every type to be followed. One sample in 64 KiB seldom hits the small
 * object that holds a leak's buffers, and yet the leak should be named after that object.
 *
 * Each type has a *rate*, which falls a little with each pick. Its k-th object is thus picked with
 * a probability of about 16/k, but at most 1/4: a type with 20 objects gets about 4 picks, one with
 * 1,000 about 45, and each doubling adds 11. Each thread subtracts the rates of its new objects
 * from a random *distance*, and picks the object that uses it up. The distance is exponentially
 * distributed, so the probability of a pick is known exactly, whatever came before.
 *
 * Each pick costs a stack walk. In a program with many types, the distances therefore grow until
 * there are only 50 picks a second. */
#ifndef GCT_MONO_TYPE_SAMPLER_H
#define GCT_MONO_TYPE_SAMPLER_H

#include "vtable_cache.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)
extern __thread int64_t gct_mono_type_distance __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

/* Types that share a slot share a rate, which makes their samples fewer but does not bias them.
 * Relaxed order is enough, because any rate is right as long as the weight uses the same one. */
static inline uint32_t gct_mono_type_rate(const void *vtable)
{
    return ~atomic_load_explicit(&gct_mono_vtable_slot(vtable)->rate_complement,
                                 memory_order_relaxed);
}

/* Call this for every allocation. If it returns true, call gct_mono_followed_weight. */
static inline bool gct_mono_advance_type_sampler(uint32_t rate)
{
    return (gct_mono_type_distance -= rate) < 0;
}

/* Returns the weight with which to follow an object that either sampler may have picked, or 0.
 * `rate` is the one that the sampler advanced by, and `byte_weight` is what gct_sample returned.
 * The results add up to an unbiased estimate of the bytes of any set of objects. */
uint64_t gct_mono_followed_weight(const void *vtable, uint64_t size, uint32_t rate,
                                  uint64_t byte_weight);

#endif
