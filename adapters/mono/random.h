/* The module's hashes and random numbers: SplitMix64 (Steele, Lea and Flood, 2014). */
#ifndef GCT_MONO_RANDOM_H
#define GCT_MONO_RANDOM_H

#include <stdint.h>

static inline uint64_t gct_mono_scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

static inline uint64_t gct_mono_next_random(uint64_t *state)
{
    return gct_mono_scramble(*state += 0x9e3779b97f4a7c15ULL);
}

#endif
