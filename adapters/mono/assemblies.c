/* Records the loading and unloading of images, assemblies, domains and contexts. Events identify a
 * domain or a context by the small number that Mono gives it. */
#include "following.h"
#include "module.h"

#include <mono/metadata/assembly.h>
#include <stdatomic.h>

static _Atomic uint64_t unloads;

bool gct_mono_unloaded_since(uint64_t *seen)
{
    uint64_t before = *seen;
    *seen = atomic_load(&unloads);
    return *seen != before;
}

const void *gct_mono_domain_id(MonoDomain *domain)
{
    return (const void *)(uintptr_t)(domain ? mono_domain_get_id(domain) : 0);
}

static void on_image_loaded(MonoProfiler *profiler, MonoImage *image)
{
    (void)profiler;
    gct_emit_image_load(image, mono_image_get_filename(image), mono_image_get_guid(image));
}

static void on_image_unloading(MonoProfiler *profiler, MonoImage *image)
{
    (void)profiler;
    atomic_fetch_add(&unloads, 1);
    gct_mono_forget_lines_of_image(image);
    gct_emit_image_unload(image, mono_image_get_filename(image));
}

static void on_assembly_loaded(MonoProfiler *profiler, MonoAssembly *assembly)
{
    (void)profiler;
    char *name = mono_stringify_assembly_name(mono_assembly_get_name(assembly));
    gct_emit_assembly_load(assembly, mono_assembly_get_image(assembly), name);
    mono_free(name);
}

static void on_assembly_unloading(MonoProfiler *profiler, MonoAssembly *assembly)
{
    (void)profiler;
    char *name = mono_stringify_assembly_name(mono_assembly_get_name(assembly));
    gct_emit_assembly_unload(assembly, mono_assembly_get_image(assembly), name);
    mono_free(name);
}

static void on_domain_loaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    gct_emit_domain_load(gct_mono_domain_id(domain));
}

static void on_domain_named(MonoProfiler *profiler, MonoDomain *domain, const char *name)
{
    (void)profiler;
    gct_emit_domain_name(gct_mono_domain_id(domain), name);
}

static void on_domain_unloading(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    gct_mono_following_note_unloading(domain);
    gct_mono_forget_lines_of_domain(domain);
    gct_emit_domain_unload_begin(gct_mono_domain_id(domain));
}

/* This counts as an unload, because Mono frees the domain's code even if all its images stay. */
static void on_domain_unloaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    atomic_fetch_add(&unloads, 1);
    gct_mono_following_note_unloading(NULL);
    gct_emit_domain_unload_end(gct_mono_domain_id(domain));
}

static const void *domain_of(MonoAppContext *context)
{
    return (const void *)(uintptr_t)mono_context_get_domain_id(context);
}

static void on_context_loaded(MonoProfiler *profiler, MonoAppContext *context)
{
    (void)profiler;
    gct_emit_context_load((uint64_t)mono_context_get_id(context), domain_of(context));
}

static void on_context_unloaded(MonoProfiler *profiler, MonoAppContext *context)
{
    (void)profiler;
    gct_emit_context_unload((uint64_t)mono_context_get_id(context), domain_of(context));
}

void gct_mono_watch_assemblies(MonoProfilerHandle handle)
{
    mono_profiler_set_image_loaded_callback(handle, on_image_loaded);
    mono_profiler_set_image_unloading_callback(handle, on_image_unloading);
    mono_profiler_set_assembly_loaded_callback(handle, on_assembly_loaded);
    mono_profiler_set_assembly_unloading_callback(handle, on_assembly_unloading);
    mono_profiler_set_domain_loaded_callback(handle, on_domain_loaded);
    mono_profiler_set_domain_name_callback(handle, on_domain_named);
    mono_profiler_set_domain_unloading_callback(handle, on_domain_unloading);
    mono_profiler_set_domain_unloaded_callback(handle, on_domain_unloaded);
    mono_profiler_set_context_loaded_callback(handle, on_context_loaded);
    mono_profiler_set_context_unloaded_callback(handle, on_context_unloaded);
}
