/* Turns estimates into whole numbers. An estimate from a damaged trace can have any value, and C
 * does not define the conversion of one that is out of range. */
#ifndef GCT_BASE_ROUNDING_H
#define GCT_BASE_ROUNDING_H

#include <math.h>
#include <stdint.h>

/* Returns the nearest whole number from 0 to 2^63, or 0 for a NaN. */
static inline uint64_t gct_rounded(double estimate)
{
    if (estimate >= 0x1p63)
        return UINT64_C(1) << 63;
    return estimate > 0 ? (uint64_t)round(estimate) : 0;
}

#endif
