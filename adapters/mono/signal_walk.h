/* Walking the managed stack from a signal handler that is not Mono's.
 *
 * Mono's walk is free of locks only inside Mono's own sampling handler, which sets a flag that is
 * not exported. So we have Mono install that handler but never send its signal, which would reach
 * sleeping threads too, and call the handler ourselves. It raises sample_hit, where we walk. */
#ifndef GCT_MONO_SIGNAL_WALK_H
#define GCT_MONO_SIGNAL_WALK_H

#include <mono/metadata/loader.h>
#include <mono/metadata/profiler.h>
#include <stdbool.h>

/* Before the runtime is up. Takes the handle's thread_name and sample_hit events. False if another
 * profiler is sampling. */
bool gct_mono_signal_walk_enable(MonoProfilerHandle handle);

/* From runtime_initialized. False if this Mono is not as we know it, and must not be walked. */
bool gct_mono_signal_walk_prepare(void);

/* Visits no frame on a thread that is in no domain, or that is in the middle of such a walk. */
void gct_mono_signal_walk(MonoStackWalkAsyncSafe visit, void *context, void *data);

#endif
