/* Gives each pause the bytes that survived it and the sizes of the heap, where the collector has
 * not reported them. */
#ifndef GCT_ANALYZE_SURVIVORS_PAUSE_SURVIVAL_H
#define GCT_ANALYZE_SURVIVORS_PAUSE_SURVIVAL_H

#include "analyze/pauses/pauses.h"
#include "analyze/survivors/result.h"

/* Whether the sites made an analysis use samples although the trace has every object. An analysis
 * by type needs no stacks, so it can then give the pauses exact figures. */
static inline bool gct_may_be_exact_by_type(const gct_survivors *by_site)
{
    return by_site->source == GCT_SURVIVORS_FROM_SAMPLES &&
           gct_trace_has_alloc_events(by_site->context);
}

/* Call this after gct_pauses_collect and gct_survivors_collect, with the same driver. */
void gct_pause_survival_collect(gct_driver *driver, gct_pauses *pauses,
                                const gct_survivors *survivors);

#endif
