/* Records the ranges of memory that hold roots, and the source of each. */
#include "ephemerons.h"
#include "fields.h"
#include "local_statics.h"
#include "module.h"
#include "transient_roots.h"

#include <gctrail/mono_roots.h>

#include <string.h>

static const char *const kinds[] = {GCT_MONO_ROOT_KINDS};

/* Our own root source, with a number far above any that Mono may add. */
enum { PINNING_HANDLES = 256 };

static bool has_limit;

static bool is_transient(MonoGCRootSource source)
{
    if (gct_mono_has_chunks(source))
        return true;
    return has_limit &&
           (source == MONO_ROOT_SOURCE_STACK || source == MONO_ROOT_SOURCE_HANDLE ||
            source == MONO_ROOT_SOURCE_THREADING || source == MONO_ROOT_SOURCE_REFLECTION);
}

static void on_register(MonoProfiler *profiler, const mono_byte *start, uintptr_t size,
                        MonoGCRootSource source, const void *key, const char *name)
{
    (void)profiler;
    name = name ? name : "";
    if (is_transient(source) && gct_mono_add_transient_range(start, size, source, key, name))
        return;
    bool pins = source == MONO_ROOT_SOURCE_GC_HANDLE && strstr(name, GCT_MONO_PINNING_HANDLES);
    gct_emit_root_register(start, size, pins ? PINNING_HANDLES : source, key, name);
    if (source == MONO_ROOT_SOURCE_STATIC && key)
        gct_mono_name_statics((MonoVTable *)key, start, size);
}

static void on_unregister(MonoProfiler *profiler, const mono_byte *start)
{
    (void)profiler;
    if (!gct_mono_remove_transient_range(start))
        gct_emit_root_unregister(start);
}

static void on_vtable_loaded(MonoProfiler *profiler, MonoVTable *vtable)
{
    (void)profiler;
    if (!gct_wants(GCT_LEVEL_GC))
        return;
    gct_mono_look_for_ephemerons(vtable);
    gct_mono_name_local_statics(vtable);
}

void gct_mono_watch_roots(MonoProfilerHandle handle, const struct gct_config *config)
{
    has_limit = config->limit > 0;
    for (size_t source = 0; source < sizeof kinds / sizeof *kinds; source++) {
        gct_emit_root_source(source, kinds[source], source == MONO_ROOT_SOURCE_STACK, false,
                             source == MONO_ROOT_SOURCE_EPHEMERON);
        for (unsigned i = 1; gct_mono_has_chunks(source) && i < GCT_MONO_CHUNKS; i++)
            gct_emit_root_source(gct_mono_source_of_chunk(source, i), kinds[source], false, false,
                                 false);
    }
    gct_emit_root_source(PINNING_HANDLES, kinds[MONO_ROOT_SOURCE_GC_HANDLE], true, false, false);
    mono_profiler_set_gc_root_register_callback(handle, on_register);
    mono_profiler_set_gc_root_unregister_callback(handle, on_unregister);
    mono_profiler_set_vtable_loaded_callback(handle, on_vtable_loaded);
}
