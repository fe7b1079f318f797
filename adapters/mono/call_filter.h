/* Which methods' calls to record, in the syntax of `mono --trace`; docs/mono.md has it. */
#ifndef GCT_MONO_CALL_FILTER_H
#define GCT_MONO_CALL_FILTER_H

#include <mono/metadata/object.h>
#include <stdbool.h>

/* Once, before the runtime is up. If the text is wrong, it says so and returns false. */
bool gct_mono_call_filter_set(const char *text);

bool gct_mono_call_filter_passes(MonoMethod *method);

#endif
