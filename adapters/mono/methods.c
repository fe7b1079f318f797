/* Records the names of methods, and the code that Mono compiles or loads for them.
 *
 * Naming a method can load classes and allocate, so we do it outside our lock. A name is logged
 * before it is added to our tables, so it comes before every event that relies on it, even in the
 * trace of a killed process. If memory runs out or two threads race, the name is just logged twice.
 *
 * A program can create any number of dynamic methods, and a size limit never removes names. So
 * under a limit their names have a budget. Its first half is for methods as they are compiled. The
 * second half is kept for those that appear in a stack, a sample or an exception clause. Once it is
 * spent, dynamic methods get no name, and stacks show one placeholder for all of them. */
#include "../common/own_work.h"
#include "../common/pair_table.h"
#include "detach.h"
#include "lines.h"
#include "module.h"
#include "roles.h"

#include <mono/metadata/debug-helpers.h>
#include <pthread.h>
#include <stdatomic.h>

#define DYNAMIC_PREFIX "(wrapper dynamic-method) "
#define LIMIT_BYTES_PER_DYNAMIC_NAME 64U
#define MAX_DYNAMIC_ENTRIES (1U << 15)

/* The tables' value for a named method is its gct_site_rank plus 1, so it is never UNNAMED. */
#define UNNAMED 0U

/* Guards the tables. A thread that holds it never calls Mono, and so never reaches a safepoint or
 * delays a collection. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All three tables have the key (id, 0) for each name that was logged, and also (id, code) if the
 * name was logged with that code. This table is emptied whenever something is unloaded. */
static struct gct_pair_table named;
static uint64_t unloads_seen;
/* Methods with code in the root domain. That code is never unloaded, and logging it again would
 * make it seem to have been compiled twice. */
static struct gct_pair_table permanent;
/* Dynamic methods. This table is also emptied when it is full. */
static struct gct_pair_table dynamic;

static uint64_t dynamic_budget;
static _Atomic uint64_t dynamic_names;
static const char placeholder[] = DYNAMIC_PREFIX "[name omitted]";
static _Atomic bool placeholder_is_named;

static uint64_t look_up(const void *id, const void *code)
{
    const struct gct_pair key = {(uintptr_t)id, (uintptr_t)code};
    pthread_mutex_lock(&lock);
    if (gct_mono_unloaded_since(&unloads_seen)) {
        gct_pair_table_clear(&named);
        gct_pair_table_clear(&dynamic);
    }
    uint64_t found = gct_pair_table_get(&permanent, key);
    if (found == UNNAMED)
        found = gct_pair_table_get(&named, key);
    if (found == UNNAMED)
        found = gct_pair_table_get(&dynamic, key);
    pthread_mutex_unlock(&lock);
    return found;
}

static void remember(struct gct_pair_table *table, const void *id, const void *code, uint64_t value)
{
    pthread_mutex_lock(&lock);
    if (dynamic.count + 2 > MAX_DYNAMIC_ENTRIES)
        gct_pair_table_clear(&dynamic);
    gct_pair_table_put(table, (struct gct_pair){(uintptr_t)id, 0}, value);
    gct_pair_table_put(table, (struct gct_pair){(uintptr_t)id, (uintptr_t)code}, value);
    pthread_mutex_unlock(&lock);
}

/* Returns NULL if the budget has no room for this name. Racing threads may overspend a little. */
static struct gct_pair_table *choose_table(const char *name, const void *code)
{
    if (!gct_name_has_prefix(name, DYNAMIC_PREFIX))
        return code && mono_domain_get() == mono_get_root_domain() ? &permanent : &named;
    if (atomic_load(&dynamic_names) >= (code ? dynamic_budget / 2 : dynamic_budget))
        return NULL;
    atomic_fetch_add(&dynamic_names, 1);
    return &dynamic;
}

/* A wrapper has the class and sometimes the token of the method that it wraps, but not its code. */
static bool is_wrapper(const char *name)
{
    return gct_name_has_prefix(name, "(wrapper ");
}

/* Logs the method's name if the budget allows. Returns the value that look_up then gives for it. */
static uint64_t emit_name(const void *id, MonoMethod *method, MonoJitInfo *compiled)
{
    GCT_OWN_WORK;
    const void *code = compiled ? mono_jit_info_get_code_start(compiled) : NULL;
    uint64_t code_size = compiled ? (uint64_t)mono_jit_info_get_code_size(compiled) : 0;
    char *name = mono_method_full_name(method, true);
    struct gct_pair_table *table = choose_table(name, code);
    enum gct_role apparent_role = gct_role_by_name(name);
    enum gct_role role = is_wrapper(name) ? apparent_role : gct_mono_role_of_method(method);
    uint64_t value = table ? gct_rank_of_role(role) + 1 : UNNAMED;
    if (table && code)
        gct_emit(
            GCT_USER_EVENT(GCT_MONO_METHOD_WITH_CODE),
            (const gct_value[]){gct_addr(id), gct_text(name), gct_addr(code), gct_u64(code_size)},
            4);
    else if (table)
        gct_emit_method_name(id, name);
    if (role != apparent_role)
        gct_emit_source_line(id, id, "", 0, 0, role);
    if (compiled && role == GCT_ROLE_PROGRAM && !is_wrapper(name))
        gct_mono_learn_lines(compiled, name);
    mono_free(name);
    if (table)
        remember(table, id, code, value);
    return value;
}

void gct_mono_name_method(const void *id, MonoMethod *method)
{
    if (gct_mono_is_recording() && look_up(id, NULL) == UNNAMED)
        emit_name(id, method, NULL);
}

uint64_t gct_mono_name_frame(MonoMethod *method, enum gct_site_rank *rank)
{
    uint64_t found = look_up(method, NULL);
    if (found == UNNAMED)
        found = emit_name(method, method, NULL);
    if (found != UNNAMED) {
        *rank = (enum gct_site_rank)(found - 1);
        return (uintptr_t)method;
    }
    if (!atomic_load(&placeholder_is_named))
        gct_emit_method_name(placeholder, placeholder);
    atomic_store(&placeholder_is_named, true);
    *rank = gct_rank_site(placeholder);
    return (uintptr_t)placeholder;
}

bool gct_mono_code_is_named(MonoMethod *method, const void *code)
{
    return gct_mono_is_recording() && look_up(method, code) != UNNAMED;
}

void gct_mono_name_code(MonoJitInfo *code)
{
    MonoMethod *method = mono_jit_info_get_method(code);
    const void *start = mono_jit_info_get_code_start(code);
    if (gct_mono_is_recording() && look_up(method, start) == UNNAMED)
        emit_name(method, method, code);
}

/* For shared generic code and for wrappers, Mono raises this several times, and `method` may differ
 * from the one that frames and calls show. So we name the method that `code` belongs to. The
 * interpreter may raise it without any code. */
static void on_compiled(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    (void)profiler;
    if (code && mono_jit_info_get_method(code))
        gct_mono_name_code(code);
    else
        gct_mono_name_method(method, method);
}

/* Where only pauses have stacks, a method is named when it first appears in one. A stack walk does
 * not reveal its code, so the lines must still be told of that here. */
static void on_compiled_unnamed(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    (void)profiler;
    method = code && gct_mono_is_recording() ? mono_jit_info_get_method(code) : NULL;
    if (!method || mono_method_get_token(method) == 0 ||
        gct_mono_role_of_method(method) != GCT_ROLE_PROGRAM || !gct_mono_may_have_lines(method))
        return;
    char *name = mono_method_full_name(method, false);
    if (!is_wrapper(name))
        gct_mono_learn_lines(code, name);
    mono_free(name);
}

static void on_code_buffer(MonoProfiler *profiler, const mono_byte *buffer, uint64_t size,
                           MonoProfilerCodeBufferType kind, const void *data)
{
    (void)profiler;
    const char *name = kind == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE ? data : NULL;
    gct_emit_code_buffer(buffer, size, kind, name);
}

/* Another thread may have been changing a table at the fork, so their memory is not freed. The
 * child's trace may also lack the latest names. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    named = permanent = dynamic = (struct gct_pair_table){0};
    atomic_store(&placeholder_is_named, false);
}

void gct_mono_watch_code(MonoProfilerHandle handle, const struct gct_config *config)
{
    dynamic_budget = config->limit > 0 ? config->limit / LIMIT_BYTES_PER_DYNAMIC_NAME : UINT64_MAX;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    bool names_all = config->level >= GCT_LEVEL_SAMPLED || config->calls || config->cpu_hz > 0;
    mono_profiler_set_jit_done_callback(handle, names_all ? on_compiled : on_compiled_unnamed);
    if (names_all)
        mono_profiler_set_jit_code_buffer_callback(handle, on_code_buffer);
}
