/* Records classes and their vtables as they are loaded. Mono has no event for unloading either: a
 * class is unloaded with its image, and a vtable with its domain. */
#include "../common/own_work.h"
#include "fields.h"
#include "module.h"
#include "object_size.h"
#include "roles.h"

#include <mono/metadata/class.h>

#define MAX_EARLY_CLASSES 1024

/* Mono cannot name a class until it has loaded the basic classes, which it does before it creates
 * the first vtable. Classes that load earlier wait in `early_classes`. That needs no lock, because
 * there is only one thread at that time. */
static _Atomic bool can_name;
static MonoClass *early_classes[MAX_EARLY_CLASSES];
static size_t early_count;

static bool names_fields;

static void on_class(MonoProfiler *profiler, MonoClass *class)
{
    GCT_OWN_WORK;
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

/* States the role of a type whose name would mislead. An array, or a class that the compiler made
 * up, does not count as the program's own type in any namespace. */
static void state_role(MonoVTable *vtable, const char *name)
{
    MonoClass *class = mono_vtable_class(vtable);
    enum gct_role role = gct_mono_role_of_class(class);
    if (role != gct_role_by_name(name) && mono_class_get_rank(class) == 0 &&
        *mono_class_get_name(class) != '<')
        gct_emit_type_role(vtable, role);
}

/* Mono raises this before any thread can use the vtable. So the name comes before every object of
 * the class, even in the trace of a killed process. Naming a class cannot deadlock here, because
 * this thread already holds the loader lock, which is the only lock that naming takes. */
static void on_vtable(MonoProfiler *profiler, MonoVTable *vtable)
{
    GCT_OWN_WORK;
    if (!atomic_exchange(&can_name, true))
        for (size_t i = 0; i < early_count; i++)
            on_class(profiler, early_classes[i]);
    gct_mono_forget_size(vtable);
    MonoClass *class = mono_vtable_class(vtable);
    gct_emit_vtable_load(vtable, gct_mono_domain_id(mono_vtable_domain(vtable)), class);
    char *name = mono_type_get_name(mono_class_get_type(class));
    gct_emit_type_name(vtable, name);
    state_role(vtable, name);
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
