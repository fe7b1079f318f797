/* Integers as text. By hand, because printf takes most of the time of listing a whole trace. Each
 * function writes at `out` and returns the end; GCT_MAX_DIGITS bytes must be free there. */
#ifndef GCT_PRESENT_DIGITS_H
#define GCT_PRESENT_DIGITS_H

#include <stdint.h>

#define GCT_MAX_DIGITS 24

static inline unsigned gct_decimal_length(uint64_t number)
{
    unsigned length = 1;
    for (; number >= 10000; number /= 10000)
        length += 4;
    return length + (number >= 10) + (number >= 100) + (number >= 1000);
}

static inline char *gct_put_unsigned(char *out, uint64_t number)
{
    char *end = out + gct_decimal_length(number);
    for (char *at = end; at > out; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

static inline char *gct_put_signed(char *out, int64_t number)
{
    *out = '-';
    return number < 0 ? gct_put_unsigned(out + 1, -(uint64_t)number)
                      : gct_put_unsigned(out, (uint64_t)number);
}

/* With 0x before it. */
static inline char *gct_put_hex(char *out, uint64_t number)
{
    *out++ = '0';
    *out++ = 'x';
    char *end = out + (67 - __builtin_clzll(number | 1)) / 4;
    for (char *at = end; at > out; number >>= 4)
        *--at = "0123456789abcdef"[number & 15];
    return end;
}

#endif
