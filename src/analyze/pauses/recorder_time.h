/* Sets the time that the recorder's snapshots and collections took apart from the program's. */
#ifndef GCT_ANALYZE_PAUSES_RECORDER_TIME_H
#define GCT_ANALYZE_PAUSES_RECORDER_TIME_H

#include "analyze/pauses/pause.h"

/* Returns a new list without the recorder's own pauses, whose other pauses lack their snapshots.
 * They share their details with those of `all`. If `closes_gaps` is true, each begins earlier by
 * the recorder's time before it, as if the clock had stood still meanwhile. */
GArray *gct_list_program_pauses(const GArray *all, bool closes_gaps);

#endif
