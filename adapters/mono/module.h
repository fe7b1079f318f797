/* The Mono module: Mono's public profiler callbacks, turned into recorder calls. Each part installs
 * its own callbacks. */
#ifndef GCT_MONO_MODULE_H
#define GCT_MONO_MODULE_H

#include <gctrail/record.h>
#include <mono/metadata/profiler.h>

/* The events that the module declares, by their index in gct_config.events. */
enum { GCT_MONO_BARE_COPY };

void gct_mono_watch_collections(MonoProfilerHandle handle);
void gct_mono_watch_threads(MonoProfilerHandle handle);
void gct_mono_watch_allocations(MonoProfilerHandle handle);
void gct_mono_watch_stacks(MonoProfilerHandle handle);
void gct_mono_watch_moves(MonoProfilerHandle handle);

/* Whether `text` occurs in an option of Mono's, on its command line or in its variables. */
bool gct_mono_options_have(const char *text);

/* The calling thread's managed stack, defined and named in the trace; 0 if it cannot be walked. */
uint64_t gct_mono_current_stack(void);

/* The collection callback tells the moves what the collector is doing. */
void gct_mono_moves_note_phase(MonoProfilerGCEvent phase, bool concurrent);

#endif
