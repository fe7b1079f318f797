/* Helpers that the AVX-512 loops of the encoder and of the decoder share. Include this file only on
 * x86-64. A lane here is one 64-bit element of a vector. */
#ifndef GCT_CONTAINER_AVX512_H
#define GCT_CONTAINER_AVX512_H

#include "base/x86_features.h"

#include <immintrin.h>
#include <stdint.h>

#define AVX512 GCT_COMPILED_FOR(GCT_AVX512_FEATURES)
#define LANES 8U

AVX512 static inline __mmask8 lanes_below(size_t count)
{
    return (__mmask8)_bzhi_u32(UINT8_MAX, (unsigned)(count < LANES ? count : LANES));
}

/* Returns a mask that selects the lowest `width` bytes of every lane. */
static inline __mmask64 low_bytes(unsigned width)
{
    return 0x0101010101010101U * ((1U << width) - 1);
}

#endif
