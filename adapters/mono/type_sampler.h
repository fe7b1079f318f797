/* Picks a few objects of every type to be followed. One sample in 64 KiB seldom hits the small
 * object that holds a leak's buffers, and yet the leak should be named after that object.
 *
 * Each type has a *rate*, which falls a little with each of its *candidates*. Its k-th object is
 * thus a candidate with a probability of about 16/k, but at most 1/4: a type with 20 objects has
 * about 4 candidates, one with 1,000 about 45, and each doubling adds 11. Each thread subtracts the
 * rates of its new objects from a random *distance*, and the object that uses it up is a candidate.
 * The distance is exponentially distributed, so that probability is known exactly, whatever came
 * before.
 *
 * Every candidate is picked until a budget runs low, because a pick costs a stack walk. After that
 * a random share of them is, so that the types in use get about the same number of picks, however
 * many objects they have. */
#ifndef GCT_MONO_TYPE_SAMPLER_H
#define GCT_MONO_TYPE_SAMPLER_H

#include "vtable_cache.h"

#include <mono/metadata/object.h>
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
uint64_t gct_mono_followed_weight(MonoVTable *vtable, uint64_t size, uint32_t rate,
                                  uint64_t byte_weight);

#endif
