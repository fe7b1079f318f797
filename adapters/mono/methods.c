/* The names of methods, and the code that Mono compiles or loads for them.
 *
 * Naming a method can load classes and allocate, so it is done outside our lock. A name is emitted
 * before it is remembered, so it precedes every event that relies on it, and survives a kill. If
 * there is no memory, or two threads race, it is just emitted twice. */
#include "../common/pair_table.h"
#include "module.h"

#include <mono/metadata/debug-helpers.h>
#include <pthread.h>

/* Its holder never calls Mono, so never reaches a safepoint, and cannot hold up a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The keys are (id, 0) for each name emitted, and (id, code) if it came with that code. A value is
 * the method's rank as a site, plus 1. */
static struct gct_pair_table named;
static uint64_t unloads_seen;
/* The root domain's code outlasts every unload, and must not seem to be compiled again. */
static struct gct_pair_table lasting;

/* Returns 0 if the trace lacks the name. */
static uint64_t look_up(const void *id, const void *code)
{
    const struct gct_pair key = {(uintptr_t)id, (uintptr_t)code};
    pthread_mutex_lock(&lock);
    if (gct_mono_unloaded_since(&unloads_seen))
        gct_pair_table_clear(&named);
    uint64_t found = gct_pair_table_get(&lasting, key);
    if (found == 0)
        found = gct_pair_table_get(&named, key);
    pthread_mutex_unlock(&lock);
    return found;
}

static enum gct_site_rank emit_name(const void *id, MonoMethod *method, const void *code,
                                    uint64_t code_size)
{
    char *name = mono_method_full_name(method, true);
    if (code)
        gct_emit(
            GCT_USER_EVENT(GCT_MONO_METHOD_WITH_CODE),
            (const gct_value[]){gct_addr(id), gct_text(name), gct_addr(code), gct_u64(code_size)},
            4);
    else
        gct_emit_method_name(id, name);
    enum gct_site_rank rank = gct_rank_site(name);
    mono_free(name);
    struct gct_pair_table *table =
        code && mono_domain_get() == mono_get_root_domain() ? &lasting : &named;
    pthread_mutex_lock(&lock);
    gct_pair_table_put(table, (struct gct_pair){(uintptr_t)id, 0}, rank + 1);
    gct_pair_table_put(table, (struct gct_pair){(uintptr_t)id, (uintptr_t)code}, rank + 1);
    pthread_mutex_unlock(&lock);
    return rank;
}

enum gct_site_rank gct_mono_name_method(const void *id, MonoMethod *method)
{
    uint64_t found = look_up(id, NULL);
    return found != 0 ? (enum gct_site_rank)(found - 1) : emit_name(id, method, NULL, 0);
}

bool gct_mono_code_is_named(MonoMethod *method, const void *code)
{
    return look_up(method, code) != 0;
}

void gct_mono_name_code(MonoJitInfo *code)
{
    MonoMethod *method = mono_jit_info_get_method(code);
    const void *start = mono_jit_info_get_code_start(code);
    if (look_up(method, start) == 0)
        emit_name(method, method, start, (uint64_t)mono_jit_info_get_code_size(code));
}

/* For shared generic code and for wrappers it is raised several times, with other methods than the
 * one that frames and calls show. The interpreter may raise it without code. */
static void on_compiled(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    (void)profiler;
    if (code && mono_jit_info_get_method(code))
        gct_mono_name_code(code);
    else
        gct_mono_name_method(method, method);
}

static void on_code_buffer(MonoProfiler *profiler, const mono_byte *buffer, uint64_t size,
                           MonoProfilerCodeBufferType kind, const void *data)
{
    (void)profiler;
    const char *name = kind == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE ? data : NULL;
    gct_emit_code_buffer(buffer, size, kind, name);
}

void gct_mono_watch_code(MonoProfilerHandle handle)
{
    mono_profiler_set_jit_done_callback(handle, on_compiled);
    mono_profiler_set_jit_code_buffer_callback(handle, on_code_buffer);
}
