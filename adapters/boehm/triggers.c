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
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>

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

/* The cause so far, and the index of the outermost call that is known to be libgc's or ours. */
struct finding {
    enum gct_pause_cause cause;
    size_t outermost;
};

static struct gct_boehm_span adapter_module;
static struct gct_boehm_span libc_module;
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
    struct gct_boehm_trigger *stack = data;
    stack->calls[stack->count++] = call;
    return stack->count < GCT_MAX_FRAMES;
}

static size_t skip_adapter(const struct gct_boehm_trigger *stack, size_t index)
{
    while (index < stack->count && is_in(adapter_module, (uintptr_t)stack->calls[index]))
        index++;
    return index;
}

/* A marker outside an allocator explains the collection only if it is for a large object. Otherwise
 * libgc has called back into the program, which has allocated. */
static struct finding apply_marker(struct finding found, const struct gct_boehm_trigger *stack,
                                   size_t index)
{
    uintptr_t call = (uintptr_t)stack->calls[index];
    if (is_in(SPAN_OF(large_objects), call))
        return (struct finding){GCT_PAUSE_FOR_LARGE_OBJECT, index};
    if (found.cause == GCT_PAUSE_FOR_UNKNOWN && is_in(SPAN_OF(requests), call))
        return (struct finding){GCT_PAUSE_FOR_REQUEST, index};
    if (found.cause == GCT_PAUSE_FOR_UNKNOWN && is_in(SPAN_OF(mode_changes), call))
        return (struct finding){GCT_PAUSE_FOR_OTHER, index};
    return found;
}

/* Follows libgc's calls outwards from `first`, as far as the trigger. */
static struct finding pass_libgc(const struct gct_boehm_trigger *stack, size_t first)
{
    struct finding found = {GCT_PAUSE_FOR_UNKNOWN, first};
    for (size_t i = first; i < stack->count && i < first + MAX_LIBGC_CALLS; i++) {
        if (!is_in(libgc_module, (uintptr_t)stack->calls[i]))
            return apply_marker(found, stack, i);
        enum landmark landmark = landmark_at((uintptr_t)stack->calls[i]);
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
static bool is_exiting(const struct gct_boehm_trigger *stack)
{
    const uintptr_t start = (uintptr_t)exit;
    for (size_t i = 0; i < stack->count; i++)
        if (stack->calls[i] - start < MAX_EXIT_BYTES &&
            function_of((uintptr_t)stack->calls[i]) == start)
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

/* `trigger` has the program's calls, and `found` is what libgc's and our own have shown. */
static enum gct_pause_cause decide(enum gct_pause_cause found,
                                   const struct gct_boehm_trigger *trigger)
{
    /* A finalizer may allocate during our own collection, and so trigger one of the program's. */
    if (gct_boehm_is_collecting_on_request &&
        (found == GCT_PAUSE_FOR_REQUEST || found == GCT_PAUSE_FOR_UNKNOWN))
        return GCT_PAUSE_FOR_SNAPSHOT;
    if (is_exiting(trigger))
        return GCT_PAUSE_FOR_SHUTDOWN;
    if (trigger->count == 0)
        return found;
    if (found == GCT_PAUSE_FOR_REQUEST)
        return gct_language_cause_of_request(trigger->calls, trigger->count);
    /* Every other function of libgc collects only to allocate, such as for a finalizer's entry. But
     * in the incremental mode, some also finish the collection that is under way. */
    if (found == GCT_PAUSE_FOR_UNKNOWN && has_own_module && !LIBGC(is_incremental_mode)())
        return GCT_PAUSE_FOR_ALLOCATION;
    return found;
}

/* Drops the C library's frames that start a thread, and the `_start` outside those of the main
 * thread. They are never a site, and naming them would be most of the work when `record` ends. */
static void drop_start_up(struct gct_boehm_trigger *trigger)
{
    if (trigger->count < 2)
        return;
    size_t kept = trigger->count - 1;
    while (kept > 1 && is_in(libc_module, (uintptr_t)trigger->calls[kept - 1]))
        kept--;
    if (kept < trigger->count - 1)
        trigger->count = kept;
}

void gct_boehm_find_trigger(struct gct_boehm_trigger *trigger)
{
    trigger->cause = GCT_PAUSE_FOR_OTHER;
    trigger->count = 0;
    if (is_starting())
        return;
    gct_boehm_visit_frames(add_call, trigger);
    size_t first = skip_adapter(trigger, 0);
    struct finding found = pass_libgc(trigger, first);
    /* Without a landmark, the frames of a static libgc stay. Their names tell them apart later. */
    size_t program = first < trigger->count ? skip_adapter(trigger, found.outermost + 1) : first;
    trigger->count -= program;
    memmove(trigger->calls, trigger->calls + program, trigger->count * sizeof *trigger->calls);
    trigger->cause = decide(found.cause, trigger);
    if (trigger->cause == GCT_PAUSE_FOR_SNAPSHOT)
        trigger->count = 0;
    drop_start_up(trigger);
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
    libc_module = module_at((uintptr_t)gnu_get_libc_version);
    libgc_module = module_at((uintptr_t)LIBGC(gcollect));
    has_own_module = !gct_boehm_is_libgc_linked();
    GCT_BOEHM_REPLACE(gcollect_and_unmap)
    GCT_BOEHM_REPLACE(start_incremental_collection)
    GCT_BOEHM_REPLACE(enable_incremental)
}
