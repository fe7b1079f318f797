/* Tells whether the program has foreground threads, which keep it running after Main returns. */
#ifndef GCT_MONO_FOREGROUND_THREADS_H
#define GCT_MONO_FOREGROUND_THREADS_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Call the first before Mono starts, and the second once it has started. The threads that exist by
 * then are the main thread and Mono's own, for which Mono does not wait. */
void gct_mono_watch_foreground_threads(MonoProfilerHandle handle);
void gct_mono_count_later_threads(void);

/* Returns false only if there is certainly no such thread. */
bool gct_mono_may_have_foreground_threads(void);

#endif
