/* Turns a timeline into the facts `start_ns` and `end_ns`, and these tables for the HTML report:
 *
 *     pauses        the pauses to draw, with the longest first
 *     bins          the bytes allocated and the time paused in each bin
 *     heap_sizes    the highest and the last size of the heap in each bin
 *     live_sizes    the highest and the last size of a complete snapshot in each bin
 *     utilisation   the curve of minimum mutator utilisation
 *
 * Nothing is added if the timeline has no bins. */
#ifndef GCT_REPORT_PAGE_TIMELINE_H
#define GCT_REPORT_PAGE_TIMELINE_H

#include "analyze/pauses/timeline.h"
#include "report/table.h"

void gct_report_timeline(const gct_timeline *timeline, struct gct_result *result);

#endif
