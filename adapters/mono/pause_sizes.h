/* Logs how many bytes objects took before and after each pause, and how many survived it. */
#ifndef GCT_MONO_PAUSE_SIZES_H
#define GCT_MONO_PAUSE_SIZES_H

#include "sgen_log.h"

/* Call this once the runtime has started, with what mono_gc_get_used_size then says. */
void gct_mono_prepare_sizes(uint64_t used_bytes);

void gct_mono_sizes_begin_pause(void);
void gct_mono_sizes_note_major_end(void);
void gct_mono_sizes_note_line(const struct gct_mono_log_line *line);

#endif
