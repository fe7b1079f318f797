/* Decodes the bytes of a column into its values. container/column.h describes the encoding. */
#ifndef GCT_READ_GCT_COLUMN_DECODE_H
#define GCT_READ_GCT_COLUMN_DECODE_H

#include "container/varint.h"

struct gct_differences {
    const uint8_t *codes;
    size_t count;
    const uint8_t *overflows; /* the differences that were too large for their codes */
    unsigned width;
    unsigned shift;
};

/* The loops in which the decoder spends its time. Every implementation gives the same values. */
struct gct_decoding_loops {
    size_t (*count_overflows)(const uint8_t *codes, size_t count);
    /* Sets the values that follow values[0]. */
    void (*add_up)(const struct gct_differences *differences, uint64_t *values);
    /* Spreads the first `stored` values out to the places of the bitmap's set bits. */
    void (*put_zeros_back)(const uint8_t *bitmap, uint64_t *values, size_t stored, size_t count);
};

extern const struct gct_decoding_loops gct_portable_decoding;

/* Returns NULL if this processor lacks the instructions. */
const struct gct_decoding_loops *gct_avx512_decoding(void);

const struct gct_decoding_loops *gct_fastest_decoding(void);

/* `bytes` must be followed by 8 readable bytes. */
bool gct_column_decode(const struct gct_decoding_loops *loops, struct gct_bytes *bytes,
                       uint64_t *values, size_t count);

#endif
