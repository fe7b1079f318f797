/* Records pauses, collections and the heap's size. Mono raises these events under its collector's
 * lock, so only one callback runs at a time. Most run with the world stopped, so nothing here may
 * take a lock, allocate or look up a name. */
#include "../common/slowest_thread.h"
#include "detach.h"
#include "following.h"
#include "module.h"

enum { NURSERY, MAJOR, GENERATIONS };

static int64_t collections_begun[GENERATIONS];
static bool major_is_concurrent;
static bool boehm_has_started;
static __thread bool collecting __attribute__((tls_model("initial-exec")));

bool gct_mono_is_collecting(void)
{
    return collecting;
}

static void begin_collection(uint32_t generation, bool concurrent)
{
    if (generation == MAJOR)
        major_is_concurrent = concurrent;
    if (generation == MAJOR && concurrent)
        gct_emit_concurrent_start();
    gct_emit_collection_begin(collections_begun[generation]++, generation);
}

static void end_collection(uint32_t generation)
{
    if (generation == MAJOR && major_is_concurrent)
        gct_emit_concurrent_finish();
    gct_emit_collection_end(collections_begun[generation] - 1, generation);
}

/* Mono calls the last parameter is_serial, but at the start of a collection it means that the
 * collection is concurrent. */
static void on_phase(MonoProfiler *profiler, MonoProfilerGCEvent phase, uint32_t generation,
                     mono_bool mode)
{
    (void)profiler;
    gct_mono_following_note_phase(phase, generation != NURSERY);
    /* The explanations have changed Mono's log, and must look after it even without a recording. */
    gct_mono_explanations_note_phase(phase, generation != NURSERY, mode);
    if (!gct_mono_is_recording())
        return;
    generation = generation == NURSERY ? NURSERY : MAJOR;
    gct_mono_moves_note_phase(phase, generation == MAJOR && mode);
    switch (phase) {
    case MONO_GC_EVENT_PRE_STOP_WORLD:
        collecting = true;
        gct_emit_world_stopping(generation);
        gct_begin_stop();
        break;
    case MONO_GC_EVENT_POST_STOP_WORLD:
        gct_emit_world_stopped(generation);
        gct_end_stop();
        break;
    case MONO_GC_EVENT_START:
        begin_collection(generation, mode);
        break;
    case MONO_GC_EVENT_END:
        end_collection(generation);
        break;
    case MONO_GC_EVENT_PRE_START_WORLD:
        gct_emit_world_restarting(generation);
        break;
    case MONO_GC_EVENT_POST_START_WORLD:
        gct_emit_world_restarted(generation);
        break;
    case MONO_GC_EVENT_POST_START_WORLD_UNLOCKED:
        collecting = false;
        break;
    default:
        break;
    }
}

/* Adapts the events of mono-boehm. libgc starts a collection before it stops the world, but reports
 * attribute a collection to the pause in which it begins, so we delay the start event. Every
 * collection covers the whole heap, although Mono calls it generation 0. */
static void on_boehm_phase(MonoProfiler *profiler, MonoProfilerGCEvent phase, uint32_t generation,
                           mono_bool mode)
{
    (void)generation, (void)mode;
    if (phase == MONO_GC_EVENT_START) {
        boehm_has_started = true;
        return;
    }
    on_phase(profiler, phase, MAJOR, false);
    if (phase == MONO_GC_EVENT_POST_STOP_WORLD && boehm_has_started) {
        boehm_has_started = false;
        on_phase(profiler, MONO_GC_EVENT_START, MAJOR, false);
    }
}

static void on_resize(MonoProfiler *profiler, uintptr_t size)
{
    (void)profiler;
    gct_emit_heap_size(size);
}

void gct_mono_watch_collections(MonoProfilerHandle handle)
{
    mono_profiler_set_gc_event_callback(handle, gct_mono_uses_boehm() ? on_boehm_phase : on_phase);
    mono_profiler_set_gc_resize_callback(handle, on_resize);
    gct_watch_stops(GCT_MONO_MEMBER, !gct_mono_uses_boehm());
}
