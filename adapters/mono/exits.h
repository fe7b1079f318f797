/* What the watch for the program's end knows that other parts need. */
#ifndef GCT_MONO_EXITS_H
#define GCT_MONO_EXITS_H

#include <mono/metadata/object.h>
#include <stdbool.h>

/* Whether this is the program's entry point. It is known from just before Mono compiles it. */
bool gct_mono_is_main(const MonoMethod *method);

#endif
