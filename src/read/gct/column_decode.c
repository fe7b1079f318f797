/* Parses a column, and has the portable loops that decode it. */
#include "read/gct/column_decode.h"

#include "base/unaligned.h"
#include "container/layout.h"

#include <string.h>

#define LOW_BITS 0x0101010101010101U

static size_t count_overflows(const uint8_t *codes, size_t count)
{
    static_assert(GCT_COLUMN_OVERFLOW == UINT8_MAX, "only that carries into a byte's top bit");
    size_t overflows = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        uint64_t word = gct_word_at(codes + i);
        uint64_t is_overflow = (((word & 0x7f * LOW_BITS) + LOW_BITS) & word) >> 7 & LOW_BITS;
        overflows += (size_t)(is_overflow * LOW_BITS >> 56);
    }
    for (; i < count; i++)
        overflows += codes[i] == GCT_COLUMN_OVERFLOW;
    return overflows;
}

static void add_up(const struct gct_differences *differences, uint64_t *values)
{
    const struct gct_differences in = *differences; /* a local copy can stay in registers */
    const uint8_t *overflows = in.overflows;
    const uint64_t width_mask = UINT64_MAX >> (64 - 8 * in.width);
    uint64_t value = values[0];
    for (size_t i = 0; i < in.count; i++) {
        uint64_t code = in.codes[i];
        uint64_t overflowed = 0 - (uint64_t)(code == GCT_COLUMN_OVERFLOW);
        code = (gct_word_at(overflows) & width_mask & overflowed) | (code & ~overflowed);
        overflows += in.width & overflowed;
        values[i + 1] = value += gct_unzigzag(code) << in.shift;
    }
}

static void put_zeros_back(const uint8_t *bitmap, uint64_t *values, size_t stored, size_t count)
{
    /* Go backwards, so that no value is overwritten before it has been moved. */
    for (size_t i = count; i-- > stored;) {
        unsigned kept = bitmap[i / 8] >> i % 8 & 1;
        stored -= kept;
        values[i] = values[stored] & (0 - (uint64_t)kept);
    }
}

const struct gct_decoding_loops gct_portable_decoding = {count_overflows, add_up, put_zeros_back};

const struct gct_decoding_loops *gct_fastest_decoding(void)
{
    const struct gct_decoding_loops *wide = gct_avx512_decoding();
    return wide ? wide : &gct_portable_decoding;
}

static bool take_steps(struct gct_bytes *bytes, uint64_t *values, size_t count)
{
    uint64_t code = 0;
    if (!gct_take_varint(bytes, &code))
        return false;
    uint64_t step = gct_unzigzag(code);
    for (size_t i = 1; i < count; i++)
        values[i] = values[i - 1] + step;
    return true;
}

static bool take_differences(const struct gct_decoding_loops *loops, struct gct_bytes *bytes,
                             uint64_t *values, size_t count, unsigned width)
{
    struct gct_bytes shift;
    struct gct_bytes codes;
    struct gct_bytes overflows;
    if (!gct_take_bytes(bytes, 1, &shift) || *shift.next >= 64 ||
        !gct_take_bytes(bytes, count - 1, &codes) ||
        !gct_take_bytes(bytes, loops->count_overflows(codes.next, count - 1) * width, &overflows))
        return false;
    loops->add_up(
        &(struct gct_differences){codes.next, count - 1, overflows.next, width, *shift.next},
        values);
    return true;
}

static size_t count_set_bits(const uint8_t *bitmap, size_t bits)
{
    size_t count = 0;
    for (size_t at = 0; at < bits; at += 64) {
        uint64_t used = bits - at < 64 ? (1ULL << (bits - at)) - 1 : UINT64_MAX;
        count += (size_t)__builtin_popcountll(gct_word_at(bitmap + at / 8) & used);
    }
    return count;
}

bool gct_column_decode(const struct gct_decoding_loops *loops, struct gct_bytes *bytes,
                       uint64_t *values, size_t count)
{
    struct gct_bytes form;
    if (!gct_take_bytes(bytes, 1, &form))
        return false;
    unsigned width = *form.next & ~GCT_COLUMN_HAS_ZEROS;

    struct gct_bytes bitmap = {0};
    size_t stored = count;
    if (*form.next & GCT_COLUMN_HAS_ZEROS) {
        if (!gct_take_bytes(bytes, (count + 7) / 8, &bitmap))
            return false;
        stored = count_set_bits(bitmap.next, count);
    }
    if (width > 8 || stored == 0 || !gct_take_varint(bytes, &values[0]))
        return false;
    if (stored > 1 && !(width == 0 ? take_steps(bytes, values, stored)
                                   : take_differences(loops, bytes, values, stored, width)))
        return false;
    if (stored < count)
        loops->put_zeros_back(bitmap.next, values, stored, count);
    return true;
}
