/* What the recording of exceptions knows that other parts need. */
#ifndef GCT_MONO_EXCEPTIONS_H
#define GCT_MONO_EXCEPTIONS_H

#include <mono/metadata/object.h>
#include <stdbool.h>

/* Whether the calling thread has run a catch or finally clause outside mscorlib for this exception,
 * and for no other since. It is always false at the level `gc`, which does not watch clauses. */
bool gct_mono_program_has_handled(const MonoObject *exception);

#endif
