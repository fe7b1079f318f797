/* For the loops that find the ends of many numbers at once, with AVX2 and BMI2. */
#ifndef GCT_FORMAT_MLPD_WIDE_H
#define GCT_FORMAT_MLPD_WIDE_H

#include "format/mlpd/decoder.h"
#include "format/x86_features.h"

#include <immintrin.h>

#define AVX2 GCT_COMPILED_FOR(GCT_AVX2_FEATURES)
#define HALF_BYTES 32
#define WINDOW_BYTES 64

/* These two make tables, by the length of a number. */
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

/* Below this, no window's steps of up to 56 bits each can make the clock wrap, and a time can be
 * packed. */
#define SAFE_TIME GCT_CALL_TIME_LIMIT

/* Bit i is about byte i. */
AVX2 static inline uint64_t top_bits(__m256i low, __m256i high)
{
    return (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << HALF_BYTES |
           (uint32_t)_mm256_movemask_epi8(low);
}

/* Of the bytes after which a number goes on, those from which it has over 8. */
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
