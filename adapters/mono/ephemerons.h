/* Logs the entries of each ConditionalWeakTable in a snapshot. Mono's walk of the heap leaves them
 * out, and its report of the roots gives the values without their keys. */
#ifndef GCT_MONO_EPHEMERONS_H
#define GCT_MONO_EPHEMERONS_H

#include <mono/metadata/object.h>
#include <stdbool.h>

/* Whether this is the class of a table's array, whose elements are pairs of a key and a value. */
bool gct_mono_is_ephemeron_array(MonoClass *class);

/* Call this for each new vtable, so that the class of the tables' arrays is recognised. */
void gct_mono_look_for_ephemerons(MonoVTable *vtable);

/* Call this for each object in the walk of the heap. Returns how many entries it has logged. */
uint64_t gct_mono_log_ephemerons(MonoObject *object, MonoClass *class);

#endif
