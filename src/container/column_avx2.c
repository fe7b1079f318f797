/* The column loops in AVX2. They take half the time of the portable ones. */
#include "container/column.h"

#ifdef __x86_64__

#include "base/x86_features.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 GCT_COMPILED_FOR(GCT_AVX2_FEATURES)
#define LANES 4U
#define GROUP 32U /* differences whose codes fill one vector */

AVX2 static inline __m256i load(const uint64_t *values)
{
    return _mm256_loadu_si256((const void *)values);
}

AVX2 static inline uint64_t or_lanes(__m256i lanes)
{
    __m128i half = _mm256_castsi256_si128(lanes) | _mm256_extracti128_si256(lanes, 1);
    return (uint64_t)(_mm_cvtsi128_si64(half) | _mm_extract_epi64(half, 1));
}

AVX2 static struct gct_column_summary summarise(uint64_t *values, size_t count)
{
    const uint64_t step = values[1] - values[0];
    const __m256i steps = _mm256_set1_epi64x((long long)step);
    const __m256i zero = _mm256_setzero_si256();
    __m256i all_bits = zero;
    __m256i other_steps = zero;
    __m256i zeros = zero;
    size_t i = 1;
    for (; i + LANES <= count; i += LANES) {
        __m256i these = load(values + i);
        all_bits |= these;
        other_steps |= _mm256_sub_epi64(these, load(values + i - 1)) ^ steps;
        zeros |= _mm256_cmpeq_epi64(these, zero);
    }
    struct gct_column_summary found = {or_lanes(all_bits) | values[0], !or_lanes(other_steps),
                                       or_lanes(zeros) || !values[0]};
    for (; i < count; i++) {
        found.all_bits |= values[i];
        found.one_step &= values[i] - values[i - 1] == step;
        found.has_zero |= values[i] == 0;
    }
    return found;
}

/* Narrows 32 lanes that each hold less than 256 to 32 bytes, in order. */
AVX2 static inline __m256i narrow(const __m256i lanes[GROUP / LANES])
{
    __m256i low = _mm256_packus_epi32(_mm256_packus_epi32(lanes[0], lanes[1]),
                                      _mm256_packus_epi32(lanes[2], lanes[3]));
    __m256i high = _mm256_packus_epi32(_mm256_packus_epi32(lanes[4], lanes[5]),
                                       _mm256_packus_epi32(lanes[6], lanes[7]));
    /* Packing works within each half of a vector, which leaves the pairs shuffled. */
    __m256i bytes = _mm256_permute4x64_epi64(_mm256_packus_epi16(low, high), 0xd8);
    __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

AVX2 static uint8_t *put_differences(uint8_t *out, uint64_t *values, size_t count, unsigned shift,
                                     uint8_t *width)
{
    /* Repeating the last value makes the codes past the end 0. */
    const __m256i last = _mm256_set1_epi64x((long long)values[count - 1]);
    for (size_t i = 0; i < GROUP; i += LANES)
        _mm256_storeu_si256((void *)(values + count + i), last);

    const size_t codes = count - 1;
    const __m256i zero = _mm256_setzero_si256();
    const __m256i shifts = _mm256_set1_epi64x(shift);
    const __m256i overflow = _mm256_set1_epi64x(GCT_COLUMN_OVERFLOW);
    __m256i all_bits = zero;
    uint32_t overflowed[GCT_TILE_ROWS / GROUP];
    for (size_t i = 0; i < codes; i += GROUP) {
        __m256i small[GROUP / LANES];
#pragma GCC unroll 8
        for (size_t part = 0; part < GROUP / LANES; part++) {
            uint64_t *at = values + i + part * LANES;
            __m256i step = _mm256_sub_epi64(load(at + 1), load(at));
            __m256i zigzag = _mm256_add_epi64(step, step) ^ _mm256_cmpgt_epi64(zero, step);
            __m256i code = _mm256_srlv_epi64(zigzag, shifts);
            _mm256_storeu_si256((void *)at, code);
            all_bits |= code;
            __m256i fits = _mm256_cmpeq_epi64(_mm256_andnot_si256(overflow, code), zero);
            small[part] = _mm256_andnot_si256(_mm256_andnot_si256(code, fits), overflow);
        }
        __m256i bytes = narrow(small);
        _mm256_storeu_si256((void *)(out + i), bytes);
        overflowed[i / GROUP] =
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-1)));
    }

    out += codes;
    const size_t step = *width = gct_byte_width(or_lanes(all_bits));
    for (size_t i = 0; i < codes; i += GROUP)
        for (uint32_t bits = overflowed[i / GROUP]; bits; bits &= bits - 1, out += step)
            memcpy(out, values + i + __builtin_ctz(bits), sizeof *values);
    return out;
}

const struct gct_column_loops *gct_avx2_loops(void)
{
    static const struct gct_column_loops loops = {summarise, gct_take_out_zeros, put_differences};
    return GCT_PROCESSOR_HAS(GCT_AVX2_FEATURES) ? &loops : NULL;
}

#else

const struct gct_column_loops *gct_avx2_loops(void)
{
    return NULL;
}

#endif
