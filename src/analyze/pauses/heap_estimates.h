/* Estimates what the heap held before a pause, where the collector has not reported it: that is
 * what it held after the previous pause, plus the allocation that was sampled in between. */
#ifndef GCT_ANALYZE_PAUSES_HEAP_ESTIMATES_H
#define GCT_ANALYZE_PAUSES_HEAP_ESTIMATES_H

#include "analyze/pauses/pauses.h"

/* Call this after gct_pauses_collect, with the same driver. It does nothing unless the trace has
 * sizes, and the level was `sampled` throughout. */
void gct_heap_estimates_collect(gct_driver *driver, gct_pauses *pauses);

#endif
