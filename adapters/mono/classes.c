/* Classes and their vtables. Mono does not say when either is unloaded: a class goes with its
 * image, and a vtable with its domain. */
#include "fields.h"
#include "module.h"
#include "object_size.h"

#include <mono/metadata/class.h>

#define MAX_EARLY_CLASSES 1024

/* Mono cannot name a class until it has loaded the basic ones, which is before the first vtable.
 * Until then there is only one thread. */
static _Atomic bool can_name;
static MonoClass *early_classes[MAX_EARLY_CLASSES];
static size_t early_count;

static bool names_fields;

static void on_class(MonoProfiler *profiler, MonoClass *class)
{
    (void)profiler;
    if (!atomic_load(&can_name)) {
        if (early_count < MAX_EARLY_CLASSES)
            early_classes[early_count++] = class;
        return;
    }
    char *name = mono_type_get_name(mono_class_get_type(class));
    gct_emit_class_load(class, mono_class_get_image(class), name);
    mono_free(name);
}

/* Raised before any thread can use the vtable, so the name precedes every object of the class and
 * survives a kill. This thread holds the loader lock, the only one that naming a class can take. */
static void on_vtable(MonoProfiler *profiler, MonoVTable *vtable)
{
    if (!atomic_exchange(&can_name, true))
        for (size_t i = 0; i < early_count; i++)
            on_class(profiler, early_classes[i]);
    gct_mono_forget_size(vtable);
    MonoClass *class = mono_vtable_class(vtable);
    gct_emit_vtable_load(vtable, gct_mono_domain_id(mono_vtable_domain(vtable)), class);
    char *name = mono_type_get_name(mono_class_get_type(class));
    gct_emit_type_name(vtable, name);
    mono_free(name);
    if (names_fields)
        gct_mono_name_fields(vtable);
}

void gct_mono_watch_classes(MonoProfilerHandle handle, const struct gct_config *config)
{
    names_fields = config->heap != GCT_HEAP_OFF;
    mono_profiler_set_class_loaded_callback(handle, on_class);
    mono_profiler_set_vtable_loading_callback(handle, on_vtable);
}
