/* Names the fields and static fields that hold references, for snapshots. */
#include "fields.h"

#include <gctrail/record.h>

#include <stdio.h>
#include <string.h>

#include <mono/metadata/attrdefs.h>
#include <mono/metadata/metadata.h>
#include <mono/metadata/object.h>

#define MAX_STRUCT_DEPTH 16

struct naming {
    const MonoVTable *vtable;
    const char *statics; /* the class's static data, or NULL when naming an object's fields */
    size_t size;
    char name[1024];
};

/* Appends `name` to the first `length` bytes of the name so far, and returns the new length. A
 * property's hidden field, <Name>k__BackingField, is shortened to Name. */
static size_t append_name(struct naming *naming, size_t length, const char *name)
{
    const char *end = *name == '<' ? strstr(name, ">k__BackingField") : NULL;
    size_t name_length = end ? (size_t)(end - ++name) : strlen(name);
    snprintf(naming->name + length, sizeof naming->name - length, "%s%.*s", length ? "." : "",
             (int)name_length, name);
    return strlen(naming->name);
}

/* `base` is added to the offset of each field. It is not 0 for a struct that is nested in an object
 * or in static data. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested, up to a limit */
static void name_fields(struct naming *naming, MonoClass *class, bool statics, size_t base,
                        size_t length, unsigned depth)
{
    void *iterator = NULL;
    for (MonoClassField *field = NULL; (field = mono_class_get_fields(class, &iterator));) {
        uint32_t flags = mono_field_get_flags(field);
        if (flags & MONO_FIELD_ATTR_LITERAL || !(flags & MONO_FIELD_ATTR_STATIC) == statics)
            continue;
        MonoType *type = mono_field_get_type(field);
        uint32_t own_offset = mono_field_get_offset(field);
        size_t offset = base + own_offset;
        /* Skip thread-static and context-static fields, which are stored elsewhere and have offset
         * -1. */
        if (!type || own_offset == UINT32_MAX || offset >= naming->size)
            continue;
        size_t name_length = append_name(naming, length, mono_field_get_name(field));
        if (mono_type_is_reference(type) && naming->statics)
            gct_emit_root_name(naming->statics + offset, naming->name);
        else if (mono_type_is_reference(type))
            gct_emit_field_name(naming->vtable, offset, naming->name);
        else if (mono_type_is_struct(type) && depth < MAX_STRUCT_DEPTH)
            /* Mono gives a struct's offsets as in its boxed form, which has an object header. */
            name_fields(naming, mono_class_from_mono_type(type), false, offset - sizeof(MonoObject),
                        name_length, depth + 1);
    }
}

void gct_mono_name_fields(MonoVTable *vtable)
{
    struct naming naming = {.vtable = vtable, .size = SIZE_MAX};
    for (MonoClass *class = mono_vtable_class(vtable); class; class = mono_class_get_parent(class))
        name_fields(&naming, class, false, 0, 0, 0);
}

void gct_mono_name_statics(MonoVTable *vtable, const void *data, size_t size)
{
    struct naming naming = {.statics = data, .size = size};
    MonoClass *class = mono_vtable_class(vtable);
    char *class_name = mono_type_get_name(mono_class_get_type(class));
    size_t length = append_name(&naming, 0, class_name);
    mono_free(class_name);
    name_fields(&naming, class, true, 0, length, 0);
}
