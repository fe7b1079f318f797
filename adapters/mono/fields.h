/* Names for the places that can hold references: the fields of objects, and static fields. */
#ifndef GCT_MONO_FIELDS_H
#define GCT_MONO_FIELDS_H

#include <mono/metadata/class.h>

/* Call these only while Mono is creating the vtable. Mono lays out the same fields at that time, so
 * these functions load no class that the program would not have loaded. */
void gct_mono_name_fields(MonoVTable *vtable);
void gct_mono_name_statics(MonoVTable *vtable, const void *data, size_t size);

/* Names the class's thread-static and context-static fields, once Mono has created the vtable. */
void gct_mono_name_local_statics(MonoVTable *vtable);

#endif
