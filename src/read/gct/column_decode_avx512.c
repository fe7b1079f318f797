/* The decoder's loops in AVX-512, which has one instruction to spread values out over a vector.
 * They save about a fifth of the time of a search for an address. */
#include "read/gct/column_decode.h"

#ifdef __x86_64__

#include "container/avx512.h"
#include "container/layout.h"

AVX512 static size_t count_overflows(const uint8_t *codes, size_t count)
{
    const __m512i overflow = _mm512_set1_epi8((char)GCT_COLUMN_OVERFLOW);
    size_t overflows = 0;
    for (size_t i = 0; i < count; i += sizeof overflow) {
        __mmask64 used = count - i < 64 ? _bzhi_u64(UINT64_MAX, (unsigned)(count - i)) : UINT64_MAX;
        overflows += (size_t)__builtin_popcountll(
            _mm512_cmpeq_epi8_mask(_mm512_maskz_loadu_epi8(used, codes + i), overflow));
    }
    return overflows;
}

/* Returns a vector in which each lane is the sum of that lane and all the lanes below it. */
AVX512 static inline __m512i running_sums(__m512i lanes)
{
    const __m512i zero = _mm512_setzero_si512();
    lanes = _mm512_add_epi64(lanes, _mm512_alignr_epi64(lanes, zero, LANES - 1));
    lanes = _mm512_add_epi64(lanes, _mm512_alignr_epi64(lanes, zero, LANES - 2));
    return _mm512_add_epi64(lanes, _mm512_alignr_epi64(lanes, zero, LANES - 4));
}

AVX512 static void add_up(const struct gct_differences *differences, uint64_t *values)
{
    const struct gct_differences in = *differences;
    const uint8_t *overflows = in.overflows;
    const __m512i overflow = _mm512_set1_epi64(GCT_COLUMN_OVERFLOW);
    const __m512i shifts = _mm512_set1_epi64(in.shift);
    const __m512i last_lane = _mm512_set1_epi64(LANES - 1);
    __m512i before = _mm512_set1_epi64((long long)values[0]);
    for (size_t i = 0; i < in.count; i += LANES) {
        __mmask8 used = lanes_below(in.count - i);
        __m512i code = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)(in.codes + i)));
        __mmask8 is_wide = _mm512_mask_cmpeq_epi64_mask(used, code, overflow);
        __mmask64 wide_bytes = _pdep_u64(is_wide, low_bytes(1)) * (uint8_t)low_bytes(in.width);
        code = _mm512_mask_expandloadu_epi8(code, wide_bytes, overflows);
        overflows += __builtin_popcountll(wide_bytes);
        __m512i step =
            _mm512_srli_epi64(code, 1) ^ _mm512_srai_epi64(_mm512_slli_epi64(code, 63), 63);
        __m512i sums = running_sums(_mm512_sllv_epi64(step, shifts));
        _mm512_mask_storeu_epi64(values + 1 + i, used, _mm512_add_epi64(sums, before));
        before = _mm512_add_epi64(before, _mm512_permutexvar_epi64(last_lane, sums));
    }
}

AVX512 static void put_zeros_back(const uint8_t *bitmap, uint64_t *values, size_t stored,
                                  size_t count)
{
    /* Go backwards, so that no value is overwritten before it has been moved. */
    for (size_t group = (count + LANES - 1) / LANES; group-- > 0;) {
        __mmask8 used = lanes_below(count - group * LANES);
        __mmask8 kept = bitmap[group] & used;
        stored -= (size_t)__builtin_popcount(kept);
        _mm512_mask_storeu_epi64(values + group * LANES, used,
                                 _mm512_maskz_expandloadu_epi64(kept, values + stored));
    }
}

const struct gct_decoding_loops *gct_avx512_decoding(void)
{
    static const struct gct_decoding_loops loops = {count_overflows, add_up, put_zeros_back};
    return GCT_PROCESSOR_HAS(GCT_AVX512_FEATURES) ? &loops : NULL;
}

#else

const struct gct_decoding_loops *gct_avx512_decoding(void)
{
    return NULL;
}

#endif
