/* Encodes a column, which holds the values of one field for up to GCT_TILE_ROWS events of one kind.
 *
 * Collectors walk memory in order, so a column is stored as the differences between neighbouring
 * values. If all differences are equal, one is stored. Otherwise each gets a code of one byte, and
 * the few that need more, called overflows, follow in a list. Zeros are taken out first, since a
 * null among pointers would otherwise cost two large differences. */
#ifndef GCT_CONTAINER_COLUMN_H
#define GCT_CONTAINER_COLUMN_H

#include "container/layout.h"
#include "container/varint.h"

/* The encoder works on whole vectors: it may change this many values past the last one, and this
 * many bytes past the end of its output. */
#define GCT_COLUMN_SLACK 72U

/* No column takes more than this many bytes for each of its values. */
#define GCT_COLUMN_MAX_BYTES_PER_VALUE 11U

/* What the encoder needs to know to choose a column's form. */
struct gct_column_summary {
    uint64_t all_bits; /* the values, or-ed together */
    bool one_step;     /* all differences are equal */
    bool has_zero;
};

/* The loops in which the encoder spends its time. There is a portable set and there are vector
 * sets, and all of them produce the same bytes. */
struct gct_column_loops {
    /* The column must have at least two values. */
    struct gct_column_summary (*summarise)(uint64_t *values, size_t count);
    /* Writes a bit for each value, set if it is not zero, and keeps only those values. */
    size_t (*take_out_zeros)(uint8_t *bitmap, uint64_t *values, size_t count);
    /* Writes the codes of the count - 1 differences, and then the overflows. Sets *width to the
     * number of bytes in each overflow. */
    uint8_t *(*put_differences)(uint8_t *out, uint64_t *values, size_t count, unsigned shift,
                                uint8_t *width);
};

extern const struct gct_column_loops gct_portable_loops;
size_t gct_take_out_zeros(uint8_t *bitmap, uint64_t *values, size_t count);

/* Each of these returns NULL unless this processor has the instructions. */
const struct gct_column_loops *gct_avx2_loops(void);
const struct gct_column_loops *gct_avx512_loops(void);

const struct gct_column_loops *gct_fastest_loops(void);

static inline uint8_t gct_byte_width(uint64_t all_bits)
{
    return (uint8_t)((71 - __builtin_clzll(all_bits | 1)) / 8);
}

/* Uses `values` as scratch space. Returns the end of what it wrote. */
uint8_t *gct_column_encode(const struct gct_column_loops *loops, uint8_t *out, uint64_t *values,
                           size_t count, bool take_zeros_out);

#endif
