/* Sets the time that the recorder's snapshots and collections took apart from the program's. */
#ifndef GCT_ANALYZE_PAUSES_RECORDER_TIME_H
#define GCT_ANALYZE_PAUSES_RECORDER_TIME_H

#include "analyze/pauses/pauses.h"

/* Sets `recorder_ns`, `recorder_pauses`, `program_list` and `program`, from the list, the period
 * and the statistics. */
void gct_set_recorder_time_apart(gct_pauses *pauses);

#endif
