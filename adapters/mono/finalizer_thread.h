/* Watches Mono's one finalizer thread, and can hold it back.
 *
 * A finalizer that does not return keeps every later one waiting, and their objects alive. A hold
 * is for our last collection, which finds objects to finalize sooner than the program would have,
 * or in a program that would have died without finalizing them. */
#ifndef GCT_MONO_FINALIZER_THREAD_H
#define GCT_MONO_FINALIZER_THREAD_H

#include <mono/metadata/profiler.h>
#include <stdint.h>

void gct_mono_watch_finalizer_thread(MonoProfilerHandle handle);

/* Call this for each phase of a collection. */
void gct_mono_finalizers_note_phase(MonoProfilerGCEvent phase);

/* Returns how long the current finalizer has been running, not counting pauses, or 0 if none is. */
int64_t gct_mono_finalizer_duration_ns(void);

/* Emits `finalizer_blocked` if one finalizer has been running for a second, unless that was emitted
 * a moment ago. Any thread may call this. */
void gct_mono_check_finalizer(void);

/* Keeps further finalizers from starting, until one of the next two functions is called. */
void gct_mono_hold_finalizers(void);
void gct_mono_release_finalizers(void);

/* Ends the hold at the next collection or in a second, because the program may wait for them. */
void gct_mono_release_finalizers_soon(void);

#endif
