/* Names the precompiled code that CPU samples find. Mono reports a precompiled method when it links
 * the first call to it, but some images make calls that need no linking. For such a method, a
 * signal handler may learn only where its code begins. So the handler notes that address, and
 * Mono's finalizer thread names it soon afterwards. Few names are then lost if the process is
 * killed. */
#ifndef GCT_MONO_SAMPLED_CODE_H
#define GCT_MONO_SAMPLED_CODE_H

#include <mono/metadata/appdomain.h>
#include <stdbool.h>

/* Call this before the other functions. It returns false if there is no memory. */
bool gct_mono_prepare_sampled_code(void);

/* Returns the id that stands for a frame's method in a sample. `method` may be NULL. This is safe
 * in a signal handler. */
uint64_t gct_mono_sampled_method(MonoMethod *method, MonoDomain *domain, void *code);

/* Names the code that has been noted so far. Call it on a thread of Mono's that holds no lock. */
void gct_mono_name_sampled_code(void);

#endif
