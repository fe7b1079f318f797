/* Names for the precompiled code that samples meet. Mono announces a precompiled method as it links
 * the first call to it, but some images make calls that need no linking. Of such a method a signal
 * handler may learn no more than where its code begins. The handler notes the code, and Mono's
 * finalizer thread names it soon after, so that a kill loses few names. */
#ifndef GCT_MONO_SAMPLED_CODE_H
#define GCT_MONO_SAMPLED_CODE_H

#include <mono/metadata/appdomain.h>
#include <stdbool.h>

/* Call it before the others. It returns false if there is no memory. */
bool gct_mono_prepare_sampled_code(void);

/* The id that stands for a frame's method, which may be NULL. Safe in a signal handler. */
uint64_t gct_mono_sampled_method(MonoMethod *method, MonoDomain *domain, void *code);

/* For a thread of Mono's that holds no lock. */
void gct_mono_name_sampled_code(void);

#endif
