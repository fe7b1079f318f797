/* Logs why each pause happened, and the managed stack that triggered it. */
#ifndef GCT_MONO_PAUSE_CAUSES_H
#define GCT_MONO_PAUSE_CAUSES_H

#include "sgen_log.h"

#include <gctrail/pause.h>
#include <stdbool.h>

/* Runs a major collection for one of the module's own purposes. */
void gct_mono_collect_for(enum gct_pause_cause cause);

/* Call this on the thread that is about to shut the runtime down. */
void gct_mono_causes_note_shutdown(void);

/* Call the first before `world_stopping`, and the second after `world_restarted`. `is_major` and
 * `is_serial` are what Mono says as it stops the world. */
void gct_mono_causes_begin_pause(bool is_major, bool is_serial);
void gct_mono_causes_end_pause(bool has_collected);

void gct_mono_causes_note_line(const struct gct_mono_log_line *line);

#endif
