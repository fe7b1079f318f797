/* The recorder's random numbers: SplitMix64 (Steele, Lea and Flood, 2014). */
#ifndef GCT_RECORD_RANDOM_H
#define GCT_RECORD_RANDOM_H

#include <stdint.h>

/* Returns the number at this position of the sequence that `seed` starts. */
static inline uint64_t gct_random_at(uint64_t seed, uint64_t position)
{
    uint64_t bits = seed + position * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return bits ^ (bits >> 31);
}

#endif
