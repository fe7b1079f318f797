/* Names the fields and static fields that hold references, for snapshots. */
#include "fields.h"

#include "local_statics.h"

#include <gctrail/record.h>

#include <stdio.h>
#include <string.h>

#include <mono/metadata/attrdefs.h>
#include <mono/metadata/metadata.h>
#include <mono/metadata/object.h>

#define MAX_STRUCT_DEPTH 16
/* Thread-static and context-static fields are stored elsewhere, and have this offset. */
#define LOCAL_STATIC_OFFSET UINT32_MAX

/* One of the first three members is set. */
struct naming {
    const MonoVTable *vtable; /* for the fields of an object */
    const char *statics;      /* for static fields: the class's static data */
    uint64_t source;          /* for a local static: the source of its chunk */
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

static void emit_name(const struct naming *naming, size_t offset)
{
    if (naming->vtable)
        gct_emit_field_name(naming->vtable, offset, naming->name);
    else if (naming->statics)
        gct_emit_root_name(naming->statics + offset, naming->name);
    else
        gct_emit_root_offset_name(naming->source, offset, naming->name);
}

static void name_fields(struct naming *naming, MonoClass *class, bool statics, size_t base,
                        size_t length, unsigned depth);

/* Names the field if it is a reference, and the references within it if it is a struct. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested, up to a limit */
static void name_field(struct naming *naming, MonoClassField *field, size_t offset, size_t length,
                       unsigned depth)
{
    MonoType *type = mono_field_get_type(field);
    if (!type || offset >= naming->size)
        return;
    size_t name_length = append_name(naming, length, mono_field_get_name(field));
    if (mono_type_is_reference(type))
        emit_name(naming, offset);
    else if (mono_type_is_struct(type) && depth < MAX_STRUCT_DEPTH)
        /* Mono gives a struct's offsets as in its boxed form, which has an object header. */
        name_fields(naming, mono_class_from_mono_type(type), false, offset - sizeof(MonoObject),
                    name_length, depth + 1);
}

static bool is_stored(MonoClassField *field, bool statics)
{
    uint32_t flags = mono_field_get_flags(field);
    return !(flags & MONO_FIELD_ATTR_LITERAL) && !(flags & MONO_FIELD_ATTR_STATIC) != statics;
}

/* `base` is added to the offset of each field. It is not 0 for a struct that is nested in an object
 * or in static data. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested, up to a limit */
static void name_fields(struct naming *naming, MonoClass *class, bool statics, size_t base,
                        size_t length, unsigned depth)
{
    void *iterator = NULL;
    for (MonoClassField *field = NULL; (field = mono_class_get_fields(class, &iterator));)
        if (is_stored(field, statics) && mono_field_get_offset(field) != LOCAL_STATIC_OFFSET)
            name_field(naming, field, base + mono_field_get_offset(field), length, depth);
}

static size_t begin_with_class(struct naming *naming, MonoClass *class)
{
    char *class_name = mono_type_get_name(mono_class_get_type(class));
    size_t length = append_name(naming, 0, class_name);
    mono_free(class_name);
    return length;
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
    name_fields(&naming, class, true, 0, begin_with_class(&naming, class), 0);
}

void gct_mono_name_local_statics(MonoVTable *vtable)
{
    MonoClass *class = mono_vtable_class(vtable);
    void *iterator = NULL;
    for (MonoClassField *field = NULL; (field = mono_class_get_fields(class, &iterator));) {
        if (!is_stored(field, true) || mono_field_get_offset(field) != LOCAL_STATIC_OFFSET)
            continue;
        struct naming naming = {.size = SIZE_MAX};
        uint64_t offset = 0;
        if (gct_mono_place_local_static(vtable, field, &naming.source, &offset))
            name_field(&naming, field, offset, begin_with_class(&naming, class), 0);
    }
}
