/* What the AVX-512 loops of the encoder and the decoder share. For x86-64 only. */
#ifndef GCT_FORMAT_GCT_AVX512_H
#define GCT_FORMAT_GCT_AVX512_H

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi2,popcnt")))
#define LANES 8U

static inline bool has_avx512(void)
{
    __builtin_cpu_init();
    /* Processors before VBMI2 lower their clock for wide vectors, which would slow the host. */
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");
}

AVX512 static inline __mmask8 lanes_below(size_t count)
{
    return (__mmask8)_bzhi_u32(UINT8_MAX, (unsigned)(count < LANES ? count : LANES));
}

/* The lowest `width` bytes of every lane. */
static inline __mmask64 low_bytes(unsigned width)
{
    return 0x0101010101010101U * ((1U << width) - 1);
}

#endif
