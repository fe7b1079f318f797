/* The run over time, in a size that does not grow with the trace. The span from `start_ns` to
 * `end_ns` is cut into equal bins, and what does not fit is left out so that no extreme is:
 *
 *     pauses        all of them, or the longest of each bin and then the longest of the rest
 *     bins          the bytes allocated and the time paused in each
 *     heap_sizes    the highest and the last reading of each bin
 *     live_sizes    the same of the whole snapshots
 *     utilisation   minimum mutator utilisation, for more windows than `pauses` lists
 *
 * It is empty for a trace whose events cannot be placed in time. */
#ifndef GCT_ANALYZE_PAGE_TIMELINE_H
#define GCT_ANALYZE_PAGE_TIMELINE_H

#include "analyze/page/page.h"

/* It needs the page's report and pauses. */
void gct_add_timeline(const struct gct_subject *subject, const struct gct_page *page);

#endif
