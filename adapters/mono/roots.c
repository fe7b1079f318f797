/* Records the ranges of memory that hold roots, and the source of each. */
#include "fields.h"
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
    return source == MONO_ROOT_SOURCE_STACK || source == MONO_ROOT_SOURCE_HANDLE ||
           source == MONO_ROOT_SOURCE_THREAD_STATIC || source == MONO_ROOT_SOURCE_THREADING ||
           source == MONO_ROOT_SOURCE_CONTEXT_STATIC || source == MONO_ROOT_SOURCE_REFLECTION;
}

static void on_register(MonoProfiler *profiler, const mono_byte *start, uintptr_t size,
                        MonoGCRootSource source, const void *key, const char *name)
{
    (void)profiler;
    name = name ? name : "";
    if (has_limit && is_transient(source) &&
        gct_mono_add_transient_range(start, size, source, key, name))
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

void gct_mono_watch_roots(MonoProfilerHandle handle, const struct gct_config *config)
{
    has_limit = config->limit > 0;
    for (size_t source = 0; source < sizeof kinds / sizeof *kinds; source++)
        gct_emit_root_source(source, kinds[source], source == MONO_ROOT_SOURCE_STACK, false,
                             source == MONO_ROOT_SOURCE_EPHEMERON);
    gct_emit_root_source(PINNING_HANDLES, kinds[MONO_ROOT_SOURCE_GC_HANDLE], true, false, false);
    mono_profiler_set_gc_root_register_callback(handle, on_register);
    mono_profiler_set_gc_root_unregister_callback(handle, on_unregister);
}
