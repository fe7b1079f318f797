/* Turns a timeline into the facts `start_ns` and `end_ns`, and these tables for the HTML report:
 *
 *     pauses               the pauses to draw, with the longest first
 *     pause_notes          what the rows of those pauses do not say; a pause may have none
 *     bins                 the bytes allocated, and the time paused for the program, in each bin
 *     heap_sizes           this and the next five have the readings of one enum gct_gauge each
 *     live_sizes
 *     surviving_sizes
 *     estimated_live_sizes
 *     used_sizes           the fact `used_is_estimated` goes with it
 *     resident_sizes
 *     utilisation          the curve of minimum mutator utilisation
 *     program_utilisation  the same without the recorder's time, if there is any
 *
 * Nothing is added if the timeline has no bins. */
#ifndef GCT_REPORT_PAGE_TIMELINE_H
#define GCT_REPORT_PAGE_TIMELINE_H

#include "analyze/pauses/timeline.h"
#include "report/table.h"

void gct_report_timeline(const gct_timeline *timeline, struct gct_result *result);

#endif
