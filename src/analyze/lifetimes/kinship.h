/* Estimates whether the objects of one part hold those of another, in the absence of a snapshot. */
#ifndef GCT_ANALYZE_LIFETIMES_KINSHIP_H
#define GCT_ANALYZE_LIFETIMES_KINSHIP_H

#include "analyze/lifetimes/parts.h"

/* Returns 0 if nothing suggests that `holder` holds `held`. Otherwise the result is the higher, the
 * closer together the two parts are allocated. */
unsigned gct_kinship(const gct_lifetimes *lifetimes, const struct gct_part *holder,
                     const struct gct_part *held);

#endif
