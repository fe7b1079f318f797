/* Writes integers as text, eight digits at a time. With printf, this would take most of the time of
 * listing a whole trace. Each gct_put function writes at `out` and returns the end of its text. It
 * may overwrite all of the GCT_MAX_DIGITS bytes at `out`. */
#ifndef GCT_BASE_DIGITS_H
#define GCT_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

#define GCT_MAX_DIGITS 32
#define GCT_EIGHT_DIGITS 100000000U

/* Returns the eight digits of a number below GCT_EIGHT_DIGITS, one in each byte and the first in
 * the lowest. Each step splits every group of digits in two. It divides by multiplying and
 * shifting, which is exact for values of that size. */
static inline uint64_t gct_decimal_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = high | (fours - high * 100) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000f;
    return high | (twos - high * 10) << 8;
}

/* The last digit never counts as a leading zero, so that 0 is written as "0". */
static inline unsigned gct_leading_zeros(uint64_t digits)
{
    return (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
}

static inline char *gct_put_digits(char *out, uint64_t digits, unsigned skipped)
{
    uint64_t text = (digits + 0x0101010101010101 * '0') >> 8 * skipped;
    memcpy(out, &text, sizeof text);
    return out + sizeof text - skipped;
}

static inline char *gct_put_significant(char *out, uint64_t digits)
{
    return gct_put_digits(out, digits, gct_leading_zeros(digits));
}

static inline char *gct_put_unsigned(char *out, uint64_t number)
{
    if (number < GCT_EIGHT_DIGITS)
        return gct_put_significant(out, gct_decimal_digits(number));
    uint64_t high = number / GCT_EIGHT_DIGITS;
    if (high < GCT_EIGHT_DIGITS) {
        out = gct_put_significant(out, gct_decimal_digits(high));
    } else {
        out = gct_put_significant(out, gct_decimal_digits(high / GCT_EIGHT_DIGITS));
        out = gct_put_digits(out, gct_decimal_digits(high % GCT_EIGHT_DIGITS), 0);
    }
    return gct_put_digits(out, gct_decimal_digits(number % GCT_EIGHT_DIGITS), 0);
}

static inline char *gct_put_signed(char *out, int64_t number)
{
    *out = '-';
    return gct_put_unsigned(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

typedef uint8_t gct_8_bytes __attribute__((vector_size(8)));
typedef uint16_t gct_8_pairs __attribute__((vector_size(16)));
typedef int8_t gct_16_chars __attribute__((vector_size(16)));

/* Writes "0x" and then the digits. */
static inline char *gct_put_hex(char *out, uint64_t number)
{
    *out++ = '0';
    *out++ = 'x';
    unsigned zeros = (unsigned)__builtin_clzll(number | 1) / 4;
    gct_8_bytes bytes = (gct_8_bytes)__builtin_bswap64(number << 4 * zeros);
    gct_8_pairs pairs = __builtin_convertvector(bytes, gct_8_pairs);
    gct_16_chars digits = (gct_16_chars)(pairs >> 4 | (pairs & 15) << 8);
    gct_16_chars text = digits + '0' + ((digits > 9) & ('a' - '0' - 10));
    memcpy(out, &text, sizeof text);
    return out + sizeof text - zeros;
}

/* Right-aligns the number in `columns`, which is at most 16. A longer number is written whole. */
static inline char *gct_put_aligned(char *out, uint64_t number, unsigned columns)
{
    if (number < GCT_EIGHT_DIGITS && columns >= 8) {
        uint64_t digits = gct_decimal_digits(number);
        memset(out, ' ', 16);
        return gct_put_significant(out + columns - 8 + gct_leading_zeros(digits), digits);
    }
    char digits[GCT_MAX_DIGITS];
    size_t length = (size_t)(gct_put_unsigned(digits, number) - digits);
    size_t spaces = length < columns ? columns - length : 0;
    memset(out, ' ', spaces);
    return mempcpy(out + spaces, digits, length);
}

#endif
