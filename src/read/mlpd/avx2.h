/* What the vector loops share. They use AVX2 and BMI2 to find the ends of many numbers at once. */
#ifndef GCT_READ_MLPD_AVX2_H
#define GCT_READ_MLPD_AVX2_H

#include "base/x86_features.h"
#include "read/mlpd/decoder.h"

#include <immintrin.h>

#define AVX2 GCT_COMPILED_FOR(GCT_AVX2_FEATURES)
#define HALF_BYTES 32
#define WINDOW_BYTES 64

/* Initialisers for two tables that are indexed by a number's length: the mask of its digits, and
 * its sign bit. */
#define DIGITS                                                                                 \
    {                                                                                          \
        0, 0x7f, 0x7f7f, 0x7f7f7f, 0x7f7f7f7f, 0x7f7f7f7f7f, 0x7f7f7f7f7f7f, 0x7f7f7f7f7f7f7f, \
            0x7f7f7f7f7f7f7f7f                                                                 \
    }
#define SIGNS                                                                                 \
    {                                                                                         \
        0, 1ULL << 6, 1ULL << 13, 1ULL << 20, 1ULL << 27, 1ULL << 34, 1ULL << 41, 1ULL << 48, \
            1ULL << 55                                                                        \
    }

/* Below this time, the steps in a window, of up to 56 bits each, cannot make the clock wrap. Such a
 * time also fits in a packed call. */
#define SAFE_TIME GCT_CALL_TIME_LIMIT

/* Returns a mask in which bit i is the top bit of byte i. */
AVX2 static inline uint64_t top_bits(__m256i low, __m256i high)
{
    return (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << HALF_BYTES |
           (uint32_t)_mm256_movemask_epi8(low);
}

/* `continued` marks the bytes after which a number continues. Returns the bytes that begin 8 of
 * those in a row, and so belong to a number of over 8 bytes. */
static inline uint64_t too_long(uint64_t continued)
{
    continued &= continued >> 1;
    continued &= continued >> 2;
    return continued & continued >> 4;
}

static inline bool can_run(const struct gct_mlpd_decoder *in)
{
    return in->layout->uses_vectors && in->clock < SAFE_TIME;
}

#endif
