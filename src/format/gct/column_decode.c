#include "format/gct/column.h"

#include <string.h>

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

static bool take_differences(struct gct_bytes *bytes, uint64_t *values, size_t count, size_t width)
{
    struct gct_bytes shift_byte;
    struct gct_bytes codes;
    if (!gct_take_bytes(bytes, 1, &shift_byte) || *shift_byte.next >= 64 ||
        !gct_take_bytes(bytes, count - 1, &codes))
        return false;
    size_t overflow_count = 0;
    for (const uint8_t *code = codes.next; code < codes.end; code++)
        overflow_count += *code == GCT_COLUMN_OVERFLOW;
    struct gct_bytes overflows;
    if (!gct_take_bytes(bytes, overflow_count * width, &overflows))
        return false;

    const unsigned shift = *shift_byte.next;
    const uint64_t width_mask = UINT64_MAX >> (64 - 8 * width);
    uint64_t value = values[0];
    for (size_t i = 1; i < count; i++) {
        uint64_t code = codes.next[i - 1];
        uint64_t wide = 0;
        memcpy(&wide, overflows.next, sizeof wide);
        uint64_t overflowed = 0 - (uint64_t)(code == GCT_COLUMN_OVERFLOW);
        overflows.next += width & overflowed;
        code = (wide & width_mask & overflowed) | (code & ~overflowed);
        value += gct_unzigzag(code) << shift;
        values[i] = value;
    }
    return true;
}

static bool bit_is_set(const uint8_t *bitmap, size_t index)
{
    return (bitmap[index / 8] >> (index % 8)) & 1;
}

bool gct_column_decode(struct gct_bytes *bytes, uint64_t *values, size_t count)
{
    struct gct_bytes form;
    if (!gct_take_bytes(bytes, 1, &form))
        return false;
    bool has_zeros = *form.next & GCT_COLUMN_HAS_ZEROS;
    size_t width = *form.next & ~GCT_COLUMN_HAS_ZEROS;

    struct gct_bytes bitmap = {0};
    size_t stored = count;
    if (has_zeros) {
        if (!gct_take_bytes(bytes, (count + 7) / 8, &bitmap))
            return false;
        for (size_t i = 0; i < count; i++)
            stored -= !bit_is_set(bitmap.next, i);
    }
    if (width > 8 || stored == 0 || !gct_take_varint(bytes, &values[0]))
        return false;
    if (stored > 1 && !(width == 0 ? take_steps(bytes, values, stored)
                                   : take_differences(bytes, values, stored, width)))
        return false;

    /* From the end, so that no value is overwritten before it has been moved. */
    for (size_t i = count; has_zeros && i > stored; i--) {
        bool kept = bit_is_set(bitmap.next, i - 1);
        stored -= kept;
        values[i - 1] = values[stored] & (0 - (uint64_t)kept);
    }
    return true;
}
