/* The parts of a timeline that are counter tracks. */
#ifndef GCT_REPORT_TIMELINE_COUNTERS_H
#define GCT_REPORT_TIMELINE_COUNTERS_H

#include "report/timeline/tracks.h"

/* Draws the size of the heap, and each counter that the runtime logs. */
void gct_draw_counters(struct gct_tracks *tracks);

/* Draws the running total of the bytes that were allocated in scope. */
void gct_draw_allocated_bytes(struct gct_tracks *tracks);

#endif
