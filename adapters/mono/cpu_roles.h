/* Tells the CPU sampler when a thread works for the JIT compiler or for the collector. Mono's
 * binary is usually stripped, so the address of a sample cannot say that. */
#ifndef GCT_MONO_CPU_ROLES_H
#define GCT_MONO_CPU_ROLES_H

#include "module.h"

/* Takes the handle's callbacks for compiling, for invoking and for throwing. */
void gct_mono_watch_cpu_roles(MonoProfilerHandle handle);

/* Sets the role of a sample of the calling thread if that is one of SGen's workers. It may run in a
 * signal handler. */
void gct_mono_recognise_worker(struct gct_frames *frames);

#endif
