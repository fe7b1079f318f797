/* The column loops in AVX-512, which has one instruction each to narrow and to filter a vector. */
#include "container/column.h"

#ifdef __x86_64__

#include "container/avx512.h"

AVX512 static inline __m512i load(const uint64_t *values)
{
    return _mm512_loadu_si512(values);
}

/* Stores the chosen lanes at `to`, and returns their end. It may overwrite the rest of a vector
 * after them. */
AVX512 static inline uint64_t *put_chosen(uint64_t *to, __mmask8 chosen, __m512i lanes)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi64(lanes, chosen, lanes));
    return to + __builtin_popcount(chosen);
}

/* Subtracts from each lane the one before it. Loading the values again at an offset of one would
 * make every other load cross a cache line. */
AVX512 static inline __m512i steps_in(__m512i these, __m512i before)
{
    return _mm512_sub_epi64(these, _mm512_alignr_epi64(these, before, LANES - 1));
}

AVX512 static struct gct_column_summary summarise(uint64_t *values, size_t count)
{
    const uint64_t step = values[1] - values[0];
    const __m512i steps = _mm512_set1_epi64((long long)step);
    __m512i before = _mm512_set1_epi64((long long)(values[0] - step));
    __m512i least = _mm512_set1_epi64(-1);
    __m512i all_bits = _mm512_setzero_si512();
    __m512i other_steps = all_bits;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __m512i these = load(values + i);
        all_bits |= these;
        least = _mm512_min_epu64(least, these);
        other_steps |= steps_in(these, before) ^ steps;
        before = these;
    }
    __mmask8 used = lanes_below(count - i);
    __m512i last = load(values + i);
    all_bits |= _mm512_maskz_mov_epi64(used, last);
    least = _mm512_mask_min_epu64(least, used, least, last);
    other_steps |= _mm512_maskz_xor_epi64(used, steps_in(last, before), steps);
    return (struct gct_column_summary){(uint64_t)_mm512_reduce_or_epi64(all_bits),
                                       !_mm512_test_epi64_mask(other_steps, other_steps),
                                       _mm512_testn_epi64_mask(least, least) != 0};
}

AVX512 static size_t take_out_zeros(uint8_t *bitmap, uint64_t *values, size_t count)
{
    uint64_t *kept = values;
    for (size_t i = 0; i < count; i += LANES) {
        __m512i these = load(values + i);
        __mmask8 not_zero = _mm512_mask_test_epi64_mask(lanes_below(count - i), these, these);
        *bitmap++ = not_zero;
        kept = put_chosen(kept, not_zero, these);
    }
    return (size_t)(kept - values);
}

AVX512 static uint8_t *put_overflows(uint8_t *out, const uint64_t *overflows, size_t count,
                                     unsigned width)
{
    for (size_t i = 0; i < count; i += LANES) {
        __m512i these = load(overflows + i);
        _mm512_storeu_si512(out + i * width,
                            _mm512_mask_compress_epi8(these, low_bytes(width), these));
    }
    return out + count * width;
}

AVX512 static uint8_t *put_differences(uint8_t *out, uint64_t *values, size_t count, unsigned shift,
                                       uint8_t *width)
{
    const size_t codes = count - 1;
    const __m512i shifts = _mm512_set1_epi64(shift);
    const __m512i overflow = _mm512_set1_epi64(GCT_COLUMN_OVERFLOW);
    __m512i all_bits = _mm512_setzero_si512();
    /* The overflows collect in the part of `values` that has been read. */
    uint64_t *overflows_end = values;
    /* Repeating the last value makes the codes past the end 0. */
    _mm512_storeu_si512(values + count, _mm512_set1_epi64((long long)values[codes]));
    __m512i these = load(values);
    for (size_t i = 0; i < codes; i += LANES) {
        __m512i next = load(values + i + LANES);
        __m512i step = _mm512_sub_epi64(_mm512_alignr_epi64(next, these, 1), these);
        these = next;
        __m512i zigzag = _mm512_add_epi64(step, step) ^ _mm512_srai_epi64(step, 63);
        __m512i code = _mm512_srlv_epi64(zigzag, shifts);
        all_bits |= code;
        _mm_storel_epi64((void *)(out + i), _mm512_cvtusepi64_epi8(code));
        overflows_end = put_chosen(overflows_end, _mm512_cmpge_epu64_mask(code, overflow), code);
    }
    *width = gct_byte_width((uint64_t)_mm512_reduce_or_epi64(all_bits));
    return put_overflows(out + codes, values, (size_t)(overflows_end - values), *width);
}

const struct gct_column_loops *gct_avx512_loops(void)
{
    static const struct gct_column_loops loops = {summarise, take_out_zeros, put_differences};
    return GCT_PROCESSOR_HAS(GCT_AVX512_FEATURES) ? &loops : NULL;
}

#else

const struct gct_column_loops *gct_avx512_loops(void)
{
    return NULL;
}

#endif
