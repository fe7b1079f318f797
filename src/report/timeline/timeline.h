/* Draws a whole trace on tracks, for a timeline viewer such as Perfetto. See tracks.h for the
 * terms. */
#ifndef GCT_REPORT_TIMELINE_TIMELINE_H
#define GCT_REPORT_TIMELINE_TIMELINE_H

#include "report/timeline/tracks.h"

/* The trace must have a clock. Only notices are added to `result`. */
void gct_draw_timeline(const struct gct_context *context, const struct gct_track_sink *sink,
                       struct gct_result *result);

#endif
