/* Walks the managed stack from our own signal handler.
 *
 * Mono's stack walk avoids locks only inside Mono's own sampling handler, which sets a private flag
 * in the thread's record. So we have Mono install that handler, and call it ourselves. It raises
 * the event sample_hit, in whose callback we walk. Mono is told never to send its own sampling
 * signal, which would interrupt sleeping threads too. */
#ifndef GCT_MONO_SIGNAL_WALK_H
#define GCT_MONO_SIGNAL_WALK_H

#include <mono/metadata/loader.h>
#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Call this before the runtime has started. It uses the handle's thread_name and sample_hit events.
 * Returns false if another profiler is sampling. */
bool gct_mono_signal_walk_enable(MonoProfilerHandle handle);

/* Call this from runtime_initialized. If it returns false, this version of Mono does not work as we
 * expect, and gct_mono_signal_walk must not be called. */
bool gct_mono_signal_walk_prepare(void);

/* Visits the managed frames. It visits none if the thread is in no domain, or is already in such a
 * walk. */
void gct_mono_signal_walk(MonoStackWalkAsyncSafe visit, void *context, void *data);

#endif
