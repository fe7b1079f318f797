/* Finds the lives of the followed samples.
 *
 * A `sample_birth` joins a followed sample to the `alloc_sample` that its thread logged just
 * before, which gives it a time and a thread. The life then has the weight of that `alloc_sample`,
 * so that the allocated bytes are those of `allocs` and every other figure is a part of them.
 * Objects that an adapter follows for other reasons are left out. */
#ifndef GCT_ANALYZE_SURVIVORS_FROM_SAMPLES_H
#define GCT_ANALYZE_SURVIVORS_FROM_SAMPLES_H

#include "analyze/survivors/tally.h"

static inline bool gct_joins_samples_to_births(const struct gct_context *context)
{
    return gct_trace_has(context, GCT_EV_sample_birth) &&
           gct_trace_has(context, GCT_EV_alloc_sample);
}

enum gct_part_of_samples {
    GCT_SAMPLES_GIVE_ALL,
    GCT_SAMPLES_GIVE_FATES, /* the alloc events give the allocated bytes */
    /* Another source gives all but what is live, the ages, and the survivors of full collections.
     */
    GCT_SAMPLES_GIVE_ENDS
};

struct gct_consumer gct_sample_lives_consumer(gct_survivors *result,
                                              const struct gct_survival_evidence *evidence,
                                              enum gct_part_of_samples part);

#endif
