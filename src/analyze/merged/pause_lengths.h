/* How long each pause took, by generation. This is all that exact percentiles and the histogram
 * need, and it takes eight bytes for a pause. */
#ifndef GCT_ANALYZE_MERGED_PAUSE_LENGTHS_H
#define GCT_ANALYZE_MERGED_PAUSE_LENGTHS_H

#include "analyze/pauses/statistics.h"

typedef struct gct_pause_lengths gct_pause_lengths;

/* `pauses` holds struct gct_pause. */
gct_pause_lengths *gct_pause_lengths_of(const GArray *pauses);
gct_pause_lengths *gct_pause_lengths_ref(gct_pause_lengths *lengths);
void gct_pause_lengths_unref(gct_pause_lengths *lengths);

/* Returns the `durations`, `generations` and `histogram` of the pauses in an array of lengths. */
struct gct_pause_statistics gct_statistics_of_lengths(const GPtrArray *lengths);

#endif
