/* Reads the trigger of a collection from the native stack; see triggers.h. From the innermost frame
 * outwards, the stack has the adapter's callback, libgc, possibly the adapter again, and then the
 * program. */
#include "triggers.h"

#include "../common/pair_table.h"
#include "languages/current.h"
#include "linked_allocators.h"
#include "state.h"
#include "unwinding.h"

#include <dlfcn.h>
#include <stdlib.h>

#define MAX_CALLS 64U
#define MAX_LIBGC_CALLS 24U /* an unoptimised libgc needs 16 */
#define MAX_EXIT_BYTES 256U /* the code of `exit` is little more than one call */

/* The linker defines these for a section whose name is an identifier. */
#define DECLARE_BOUNDS(cause)                                        \
    extern const char cause##_start[] __asm__("__start_gct_" #cause) \
        __attribute__((visibility("hidden")));                       \
    extern const char cause##_end[] __asm__("__stop_gct_" #cause)    \
        __attribute__((visibility("hidden")));
DECLARE_BOUNDS(large_objects)
DECLARE_BOUNDS(requests)
DECLARE_BOUNDS(mode_changes)
#define SPAN_OF(cause) ((struct gct_boehm_span){(uintptr_t)cause##_start, (uintptr_t)cause##_end})

/* What a frame in libgc's module is. If libgc is linked statically, UNRECOGNISED frames may be the
 * program's. */
enum landmark { UNRECOGNISED = 1, ALLOCATOR, REQUEST, FINALIZERS };

struct calls {
    uintptr_t all[MAX_CALLS];
    size_t count;
};

/* The cause so far, and the index of the outermost call that is known to be libgc's or ours. */
struct finding {
    enum gct_pause_cause cause;
    size_t outermost;
};

static struct gct_boehm_span adapter_module;
static struct gct_boehm_span libgc_module;
static bool has_own_module; /* libgc is a shared library with nothing else in it */

/* Keyed by the address of a call, and guarded by libgc's lock. libgc is never unloaded. */
static struct gct_pair_table landmarks;

static bool is_in(struct gct_boehm_span span, uintptr_t address)
{
    return address >= span.start && address < span.end;
}

/* Returns the start of the function that makes the call, or 0. */
static uintptr_t function_of(uintptr_t call)
{
    struct gct_unwind_row row;
    return gct_find_unwind_row(call, &row) == GCT_ROW_FOUND ? row.function : 0;
}

static enum landmark recognise(uintptr_t function)
{
    for (size_t i = 0; i < GCT_BOEHM_ALLOCATOR_COUNT; i++)
        if (function == (uintptr_t)gct_boehm_real[i])
            return ALLOCATOR;
    if (function == (uintptr_t)LIBGC(gcollect) || function == (uintptr_t)LIBGC(collect_a_little))
        return REQUEST;
    return function == (uintptr_t)LIBGC(invoke_finalizers) ? FINALIZERS : UNRECOGNISED;
}

static enum landmark landmark_at(uintptr_t call)
{
    const struct gct_pair key = {call, 0};
    enum landmark landmark = (enum landmark)gct_pair_table_get(&landmarks, key);
    if (landmark == 0) {
        landmark = recognise(function_of(call));
        gct_pair_table_put(&landmarks, key, landmark);
    }
    return landmark;
}

static bool add_call(uintptr_t call, uintptr_t sp, void *data)
{
    (void)sp;
    struct calls *calls = data;
    calls->all[calls->count++] = call;
    return calls->count < MAX_CALLS;
}

static size_t skip_adapter(const struct calls *calls, size_t index)
{
    while (index < calls->count && is_in(adapter_module, calls->all[index]))
        index++;
    return index;
}

/* A marker outside an allocator explains the collection only if it is for a large object. Otherwise
 * libgc has called back into the program, which has allocated. */
static struct finding apply_marker(struct finding found, const struct calls *calls, size_t index)
{
    uintptr_t call = calls->all[index];
    if (is_in(SPAN_OF(large_objects), call))
        return (struct finding){GCT_PAUSE_FOR_LARGE_OBJECT, index};
    if (found.cause == GCT_PAUSE_FOR_UNKNOWN && is_in(SPAN_OF(requests), call))
        return (struct finding){GCT_PAUSE_FOR_REQUEST, index};
    if (found.cause == GCT_PAUSE_FOR_UNKNOWN && is_in(SPAN_OF(mode_changes), call))
        return (struct finding){GCT_PAUSE_FOR_OTHER, index};
    return found;
}

/* Follows libgc's calls outwards from `first`, as far as the trigger. */
static struct finding pass_libgc(const struct calls *calls, size_t first)
{
    struct finding found = {GCT_PAUSE_FOR_UNKNOWN, first};
    for (size_t i = first; i < calls->count && i < first + MAX_LIBGC_CALLS; i++) {
        if (!is_in(libgc_module, calls->all[i]))
            return apply_marker(found, calls, i);
        enum landmark landmark = landmark_at(calls->all[i]);
        if (landmark == REQUEST && found.cause == GCT_PAUSE_FOR_UNKNOWN)
            return (struct finding){GCT_PAUSE_FOR_REQUEST, i};
        if (landmark == REQUEST || landmark == FINALIZERS)
            break;
        if (landmark == ALLOCATOR)
            found.cause = GCT_PAUSE_FOR_ALLOCATION;
        if (landmark == ALLOCATOR || has_own_module)
            found.outermost = i;
    }
    return found;
}

/* teardown.c learns late of an exit on a thread other than the main one. */
static bool is_exiting(const struct calls *calls)
{
    const uintptr_t start = (uintptr_t)exit;
    for (size_t i = 0; i < calls->count; i++)
        if (calls->all[i] - start < MAX_EXIT_BYTES && function_of(calls->all[i]) == start)
            return true;
    return gct_boehm_is_exiting;
}

/* libgc collects once as it starts, inside whichever call comes first. */
static bool is_starting(void)
{
    struct GC_prof_stats_s stats;
    LIBGC(get_prof_stats_unsafe)(&stats, sizeof stats);
    return stats.gc_no <= 1 && stats.allocd_bytes_before_gc == 0 &&
           stats.bytes_allocd_since_gc == 0;
}

struct gct_boehm_trigger gct_boehm_find_trigger(void)
{
    if (is_starting())
        return (struct gct_boehm_trigger){GCT_PAUSE_FOR_OTHER, 0};
    struct calls calls = {.count = 0};
    gct_boehm_visit_frames(add_call, &calls);
    struct finding found = pass_libgc(&calls, skip_adapter(&calls, 0));
    size_t program = skip_adapter(&calls, found.outermost + 1);
    bool has_caller = program < calls.count;
    enum gct_pause_cause cause = found.cause;

    /* A finalizer may allocate during our own collection, and so trigger one of the program's. */
    if (gct_boehm_is_collecting_on_request &&
        (cause == GCT_PAUSE_FOR_REQUEST || cause == GCT_PAUSE_FOR_UNKNOWN))
        return (struct gct_boehm_trigger){GCT_PAUSE_FOR_SNAPSHOT, 0};
    /* Every other function of libgc collects only to allocate, such as for a finalizer's entry. But
     * in the incremental mode, some also finish the collection that is under way. */
    if (cause == GCT_PAUSE_FOR_UNKNOWN && has_caller && has_own_module &&
        !LIBGC(is_incremental_mode)())
        cause = GCT_PAUSE_FOR_ALLOCATION;
    else if (cause == GCT_PAUSE_FOR_REQUEST && has_caller)
        cause = gct_language_cause_of_request(&calls.all[program], calls.count - program);
    return (struct gct_boehm_trigger){is_exiting(&calls) ? GCT_PAUSE_FOR_SHUTDOWN : cause,
                                      has_caller ? calls.all[program] + 1 : 0};
}

#define MARKED(name, cause)                             \
    GCT_BOEHM_MARKER(cause) static void on_##name(void) \
    {                                                   \
        LIBGC(name)();                                  \
        gct_boehm_keep_frame();                         \
    }
MARKED(gcollect_and_unmap, requests)
MARKED(start_incremental_collection, requests)
MARKED(enable_incremental, mode_changes)

static struct gct_boehm_span module_at(uintptr_t address)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return (struct gct_boehm_span){0, 0};
    return (struct gct_boehm_span){(uintptr_t)module.dlfo_map_start,
                                   (uintptr_t)module.dlfo_map_end};
}

void gct_boehm_watch_triggers(gct_boehm_function *targets)
{
    adapter_module = module_at((uintptr_t)gct_boehm_watch_triggers);
    libgc_module = module_at((uintptr_t)LIBGC(gcollect));
    has_own_module = !gct_boehm_is_libgc_linked();
    GCT_BOEHM_REPLACE(gcollect_and_unmap)
    GCT_BOEHM_REPLACE(start_incremental_collection)
    GCT_BOEHM_REPLACE(enable_incremental)
}
