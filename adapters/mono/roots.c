/* The ranges that hold roots, and what each is. */
#include "fields.h"
#include "module.h"

#include <gctrail/mono_roots.h>

#include <string.h>

static const char *const kinds[] = {GCT_MONO_ROOT_KINDS};

/* A source of our own, clear of any that Mono may add. */
enum { PINNING_HANDLES = 256 };

static void on_register(MonoProfiler *profiler, const mono_byte *start, uintptr_t size,
                        MonoGCRootSource source, const void *key, const char *name)
{
    (void)profiler;
    name = name ? name : "";
    bool pins = source == MONO_ROOT_SOURCE_GC_HANDLE && strstr(name, GCT_MONO_PINNING_HANDLES);
    gct_emit_root_register(start, size, pins ? PINNING_HANDLES : source, key, name);
    if (source == MONO_ROOT_SOURCE_STATIC && key)
        gct_mono_name_statics((MonoVTable *)key, start, size);
}

static void on_unregister(MonoProfiler *profiler, const mono_byte *start)
{
    (void)profiler;
    gct_emit_root_unregister(start);
}

void gct_mono_watch_roots(MonoProfilerHandle handle)
{
    for (size_t source = 0; source < sizeof kinds / sizeof *kinds; source++)
        gct_emit_root_source(source, kinds[source], source == MONO_ROOT_SOURCE_STACK, false,
                             source == MONO_ROOT_SOURCE_EPHEMERON);
    gct_emit_root_source(PINNING_HANDLES, kinds[MONO_ROOT_SOURCE_GC_HANDLE], true, false, false);
    mono_profiler_set_gc_root_register_callback(handle, on_register);
    mono_profiler_set_gc_root_unregister_callback(handle, on_unregister);
}
