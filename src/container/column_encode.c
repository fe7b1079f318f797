/* Chooses the form of a column, and holds the portable loops that write it. */
#include "container/column.h"

#include <string.h>

static struct gct_column_summary summarise(uint64_t *values, size_t count)
{
    struct gct_column_summary found = {values[0], true, values[0] == 0};
    uint64_t step = values[1] - values[0];
    for (size_t i = 1; i < count; i++) {
        found.all_bits |= values[i];
        found.one_step &= values[i] - values[i - 1] == step;
        found.has_zero |= values[i] == 0;
    }
    return found;
}

static uint8_t *put_differences(uint8_t *out, uint64_t *values, size_t count, unsigned shift,
                                uint8_t *width)
{
    /* The overflows collect in the part of `values` that has been read. */
    size_t overflows = 0;
    uint64_t all_bits = 0;
    uint64_t previous = values[0];
    for (size_t i = 1; i < count; i++) {
        uint64_t code = gct_zigzag(values[i] - previous) >> shift;
        previous = values[i];
        all_bits |= code;
        *out++ = (uint8_t)(code < GCT_COLUMN_OVERFLOW ? code : GCT_COLUMN_OVERFLOW);
        values[overflows] = code;
        overflows += code >= GCT_COLUMN_OVERFLOW;
    }
    *width = gct_byte_width(all_bits);
    for (size_t i = 0, step = *width; i < overflows; i++, out += step)
        memcpy(out, &values[i], sizeof values[i]);
    return out;
}

size_t gct_take_out_zeros(uint8_t *bitmap, uint64_t *values, size_t count)
{
    memset(values + count, 0, 8 * sizeof *values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i += 8) {
        unsigned bits = 0;
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < 8; bit++) {
            uint64_t value = values[i + bit];
            unsigned keep = value != 0;
            values[kept] = value;
            kept += keep;
            bits |= keep << bit;
        }
        *bitmap++ = (uint8_t)bits;
    }
    return kept;
}

const struct gct_column_loops gct_portable_loops = {summarise, gct_take_out_zeros, put_differences};

const struct gct_column_loops *gct_fastest_loops(void)
{
    if (gct_avx512_loops())
        return gct_avx512_loops();
    return gct_avx2_loops() ? gct_avx2_loops() : &gct_portable_loops;
}

uint8_t *gct_column_encode(const struct gct_column_loops *loops, uint8_t *out, uint64_t *values,
                           size_t count, bool take_zeros_out)
{
    assert(count >= 1 && count <= GCT_TILE_ROWS);
    uint8_t *form = out++;
    *form = 0;
    if (count == 1)
        return gct_put_varint(out, values[0]);

    struct gct_column_summary found = loops->summarise(values, count);
    if (!found.one_step && found.has_zero && take_zeros_out) {
        *form = GCT_COLUMN_HAS_ZEROS;
        size_t bitmap_bytes = (count + 7) / 8;
        count = loops->take_out_zeros(out, values, count);
        out += bitmap_bytes;
    }
    out = gct_put_varint(out, values[0]);
    if (count == 1)
        return out;
    if (found.one_step)
        return gct_put_varint(out, gct_zigzag(values[1] - values[0]));

    /* The low bits of aligned addresses and sizes are always zero, so they are shifted out. */
    unsigned shift = (unsigned)__builtin_ctzll(found.all_bits);
    *out++ = (uint8_t)shift;
    uint8_t width = 0;
    out = loops->put_differences(out, values, count, shift, &width);
    *form |= width;
    return out;
}
