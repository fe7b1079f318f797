/* Random numbers and hashes for the recorder and the adapters: SplitMix64 (Steele, Lea and Flood,
 * 2014). It needs no library, so it may run in a signal handler and with the world stopped. */
#ifndef GCT_BASE_RANDOM_H
#define GCT_BASE_RANDOM_H

#include <stdint.h>

#define GCT_RANDOM_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t gct_scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* Any value will do as the first state. */
static inline uint64_t gct_next_random(uint64_t *state)
{
    return gct_scramble(*state += GCT_RANDOM_STEP);
}

/* Returns the number at this position of the sequence that `seed` starts. */
static inline uint64_t gct_random_at(uint64_t seed, uint64_t position)
{
    return gct_scramble(seed + position * GCT_RANDOM_STEP);
}

#endif
