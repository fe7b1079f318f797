/* The filter that chooses the methods whose calls are recorded. It has the syntax of `mono
 * --trace`, which docs/mono.md describes. */
#ifndef GCT_MONO_CALL_FILTER_H
#define GCT_MONO_CALL_FILTER_H

#include <mono/metadata/object.h>
#include <stdbool.h>

/* Call this once, before the runtime has started. If the text is invalid, it prints a message and
 * returns false. */
bool gct_mono_call_filter_set(const char *text);

bool gct_mono_call_filter_passes(MonoMethod *method);

#endif
