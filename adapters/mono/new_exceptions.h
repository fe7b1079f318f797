/* Knows the stack of the code for which the runtime is constructing one of mscorlib's exceptions.
 *
 * The constructor is managed code that allocates, and a walk from there ends at the native code
 * that invoked it; see unmarked_calls.h. So the stack has to be taken before the constructor runs.
 * That would double the cost of an exception, and is done only when a sample is nearly due. */
#ifndef GCT_MONO_NEW_EXCEPTIONS_H
#define GCT_MONO_NEW_EXCEPTIONS_H

#include <mono/metadata/profiler.h>

/* Takes the handle's callbacks for invoking. */
void gct_mono_watch_new_exceptions(MonoProfilerHandle handle);

/* Call this for each object that a sampler has hit, with the rate of its type; see type_sampler.h.
 * Returns 0 unless the object belongs to such a constructor. */
uint64_t gct_mono_stack_of_new_exception(uint32_t rate);

/* Call this at each throw, which may end a constructor without an event. */
void gct_mono_forget_new_exception(void);

#endif
