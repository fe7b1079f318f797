/* Records libgc's allocations and explicit frees. */
#ifndef GCT_BOEHM_ALLOCATIONS_H
#define GCT_BOEHM_ALLOCATIONS_H

#include "libgc.h"

#include <gctrail/record.h>

void gct_boehm_watch_allocations(gct_boehm_function *targets, const struct gct_config *config);

#endif
