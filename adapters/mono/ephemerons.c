/* Recognises the arrays of ephemerons, and reads their keys and values; see ephemerons.h. */
#include "ephemerons.h"

#include <gctrail/record.h>

#include <stdatomic.h>
#include <string.h>

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>

/* The collector shares this layout with the class library. */
struct ephemeron {
    const MonoObject *key;
    const MonoObject *value;
};

/* All domains share this class, and it is never unloaded. */
static MonoClass *_Atomic array_class;

bool gct_mono_is_ephemeron_array(MonoClass *class)
{
    if (mono_type_get_type(mono_class_get_type(class)) != MONO_TYPE_SZARRAY)
        return false;
    MonoClass *element = mono_class_get_element_class(class);
    return mono_class_get_rank(element) == 0 &&
           mono_class_get_image(element) == mono_get_corlib() &&
           strcmp(mono_class_get_name(element), "Ephemeron") == 0 &&
           mono_array_element_size(class) == sizeof(struct ephemeron);
}

void gct_mono_look_for_ephemerons(MonoVTable *vtable)
{
    if (gct_mono_is_ephemeron_array(mono_vtable_class(vtable)))
        atomic_store(&array_class, mono_vtable_class(vtable));
}

uint64_t gct_mono_log_ephemerons(MonoObject *object, MonoClass *class)
{
    if (class != atomic_load(&array_class))
        return 0;
    MonoArray *array = (MonoArray *)object;
    const struct ephemeron *all = (const void *)mono_array_addr_with_size(array, sizeof *all, 0);
    uint64_t logged = 0;
    /* An entry whose key has died or was removed has a placeholder for a key, and no value. */
    for (uintptr_t i = 0, length = mono_array_length(array); i < length; i++) {
        if (all[i].key && all[i].value) {
            gct_emit_snapshot_ephemeron(object, all[i].key, all[i].value);
            logged++;
        }
    }
    return logged;
}
