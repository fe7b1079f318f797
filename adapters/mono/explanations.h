/* Explains each pause: its cause, its sizes and its phases. This part passes Mono's events and the
 * lines of SGen's log to the three files that work those out, all after the world has restarted. */
#ifndef GCT_MONO_EXPLANATIONS_H
#define GCT_MONO_EXPLANATIONS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Call the first before the runtime starts, and the second once it has. */
void gct_mono_prepare_explanations(void);
void gct_mono_begin_explaining(void);

/* collections.c calls this for each phase, before it logs that. `mode` is Mono's last parameter. */
void gct_mono_explanations_note_phase(MonoProfilerGCEvent phase, bool is_major, bool mode);

#endif
