/* Recognises the language, and tells the trace about it; see current.h. */
#include "current.h"

#include "list.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

#define AS_ADDRESS(name) &gct_language_##name,
static const struct gct_language *const languages[] = {GCT_LANGUAGES(AS_ADDRESS) NULL};

static const struct gct_language no_language;
const struct gct_language *_Atomic gct_current_language = &no_language;
GCT_BOEHM_THREAD_LOCAL bool gct_language_is_in_sample;

/* This is set even if the module cannot read the runtime. */
static const struct gct_language *_Atomic recognised;
static struct gct_language_runtime runtime;

static __typeof__(&GC_add_roots) next_add_roots;

bool gct_language_emit(unsigned kind, const gct_value *values, size_t count)
{
    if (gct_language_is_in_sample)
        return gct_signal_emit(kind, values, count);
    gct_emit(kind, values, count);
    return true;
}

static bool emit_language(const char *problem)
{
    const gct_value values[] = {gct_text(recognised->name), gct_text(runtime.version),
                                gct_text(problem)};
    return gct_language_emit(GCT_EV_language, values, 3);
}

void gct_language_report_problem(const char *problem)
{
    static atomic_flag has_reported = ATOMIC_FLAG_INIT;
    if (recognised && !atomic_flag_test_and_set(&has_reported) && !emit_language(problem))
        atomic_flag_clear(&has_reported);
}

bool gct_language_hides_stacks(void)
{
    return recognised && recognised->hides_stacks;
}

enum gct_pause_cause gct_language_cause_of_request(const uint64_t *calls, size_t count)
{
    return recognised && recognised->cause_of_request ? recognised->cause_of_request(calls, count)
                                                      : GCT_PAUSE_FOR_REQUEST;
}

static void recognise(void)
{
    static atomic_flag is_looking = ATOMIC_FLAG_INIT;
    const struct gct_config *config = gct_config_in_force();
    if (!config || atomic_flag_test_and_set(&is_looking))
        return;
    for (const struct gct_language *const *language = languages; *language; language++) {
        runtime = (struct gct_language_runtime){0};
        if (!(*language)->recognise(&runtime))
            continue;
        recognised = *language;
        emit_language(runtime.problem);
        if (*runtime.problem)
            return;
        if (recognised->start)
            recognised->start(config);
        gct_current_language = recognised;
        return;
    }
    atomic_flag_clear(&is_looking);
}

/* A program may add roots for each of its coroutines, which must not cost a search each time. */
static bool is_new_module(uintptr_t caller)
{
    static _Atomic uintptr_t last_module;
    struct dl_find_object module;
    if (_dl_find_object((void *)caller, &module) != 0)
        return false;
    uintptr_t start = (uintptr_t)module.dlfo_map_start;
    return atomic_exchange(&last_module, start) != start;
}

static void on_add_roots(void *start, void *end)
{
    next_add_roots(start, end);
    if (!gct_wants(GCT_LEVEL_GC))
        return;
    int saved = errno;
    if (!recognised && is_new_module(GCT_BOEHM_CALLER))
        recognise();
    if (gct_current_language->note_added_roots)
        gct_current_language->note_added_roots((uintptr_t)start, (uintptr_t)end);
    errno = saved;
}

void gct_language_watch(gct_boehm_function *targets)
{
    recognise();
    next_add_roots = (__typeof__(&GC_add_roots))targets[GCT_BOEHM_add_roots];
    GCT_BOEHM_REPLACE(add_roots)
}
