/* The totals of some allocations, with the bytes of the last few seconds for their rate. */
#ifndef GCT_ANALYZE_LIVE_SUMS_H
#define GCT_ANALYZE_LIVE_SUMS_H

#include "analyze/profile/allocations.h"
#include "base/units.h"

/* A rate is the mean over so many steps of this length, of which the last is not yet over. */
#define GCT_RATE_STEPS 6U
#define GCT_RATE_STEP_NS (500 * GCT_NS_PER_MS)

/* All zeros stands for no allocations. */
struct gct_live_sums {
    uint64_t events;
    uint64_t bytes;
    uint64_t objects;
    uint64_t object_fractions;
    uint64_t last_ns;
    uint64_t step_bytes[GCT_RATE_STEPS]; /* a ring, which ends with the step of `last_ns` */
};

void gct_live_sums_add(struct gct_live_sums *sums, const struct gct_added_allocation *added,
                       uint64_t time_ns);
void gct_live_sums_merge(struct gct_live_sums *sums, const struct gct_live_sums *added);

/* Returns the bytes in the steps of the rate, which end with the one at `now_ns`. */
uint64_t gct_recent_bytes_of(const struct gct_live_sums *sums, uint64_t now_ns);

#endif
