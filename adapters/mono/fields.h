/* Names for the places that can hold references: the fields of objects, and static fields. */
#ifndef GCT_MONO_FIELDS_H
#define GCT_MONO_FIELDS_H

#include <mono/metadata/class.h>

/* Each is for while Mono creates the vtable, which lays out the same fields. So neither loads
 * anything that the program would not. */
void gct_mono_name_fields(MonoVTable *vtable);
void gct_mono_name_statics(MonoVTable *vtable, const void *data, size_t size);

#endif
