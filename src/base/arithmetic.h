/* Arithmetic on numbers from a trace. In a damaged trace they can have any value, so a result must
 * not wrap around. */
#ifndef GCT_BASE_ARITHMETIC_H
#define GCT_BASE_ARITHMETIC_H

#include <stdint.h>

/* Returns a + b, or UINT64_MAX if that is too large. So a total is never less than its parts. */
static inline uint64_t gct_capped_sum(uint64_t a, uint64_t b)
{
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

#endif
