/* Sets the time that the recorder's snapshots and collections took apart from the program's. */
#ifndef GCT_ANALYZE_PAUSES_RECORDER_TIME_H
#define GCT_ANALYZE_PAUSES_RECORDER_TIME_H

#include "analyze/pauses/pauses.h"

/* Sets `recorder_ns`, `recorder_pauses`, `program_list` and `program`, from the list, the period
 * and the statistics. */
void gct_set_recorder_time_apart(gct_pauses *pauses);

/* Returns a new list of the program's pauses, on a clock that stands still in the recorder's time.
 * It stores their period on that clock in `*period`. */
GArray *gct_cut_out_recorder_time(const gct_pauses *pauses, struct gct_time_span *period);

#endif
