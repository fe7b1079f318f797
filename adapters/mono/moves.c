/* Records moved objects. Mono reports only the old and the new address, in batches, with the world
 * stopped. We read the class and the size from the new copy.
 *
 * Mono can delay a batch until a second collection in the same pause, which may already have moved
 * or freed those copies. Such a batch is recorded with only its addresses. */
#include "module.h"
#include "object_size.h"
#include "workers.h"

#include <stdio.h>

static unsigned collections_ended; /* in this pause */
static bool in_collection;
static bool batch_is_delayed;

void gct_mono_moves_note_phase(MonoProfilerGCEvent phase, bool concurrent)
{
    if (phase == MONO_GC_EVENT_POST_STOP_WORLD) {
        collections_ended = 0;
        in_collection = batch_is_delayed = false;
    } else if (phase == MONO_GC_EVENT_START && !concurrent) {
        /* A concurrent collection moves and frees nothing in its first pause. */
        in_collection = true;
        batch_is_delayed = collections_ended > 0;
    } else if (phase == MONO_GC_EVENT_END) {
        in_collection = false;
        collections_ended++;
    }
}

static void on_moves(MonoProfiler *profiler, MonoObject *const *addresses, uint64_t count)
{
    (void)profiler;
    /* The moves that worker threads made are reported at the end of the pause, and may come from
     * any of its collections. */
    bool copies_are_valid = !batch_is_delayed && (in_collection || collections_ended <= 1);
    batch_is_delayed = false;
    for (uint64_t i = 0; i + 1 < count; i += 2) {
        MonoObject *from = addresses[i];
        MonoObject *to = addresses[i + 1];
        if (copies_are_valid)
            gct_emit_copy(from, to, to->vtable, gct_mono_object_size(to));
        else
            gct_emit(GCT_USER_EVENT(GCT_MONO_BARE_COPY),
                     (const gct_value[]){gct_addr(from), gct_addr(to)}, 2);
    }
}

static MonoProfilerHandle our_handle;

/* Mono creates its root domain just after starting the collector, and before any object exists. */
static void on_first_domain(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler, (void)domain;
    mono_profiler_set_domain_loading_callback(our_handle, NULL);
    /* Parallel workers add to Mono's queue of moves without a lock, which corrupts it. */
    if (!gct_mono_uses_boehm() && gct_mono_collector_is_parallel()) {
        fputs("gctrail: not recording moves: Mono's parallel collector crashes if a profiler asks "
              "for them\n",
              stderr);
        return;
    }
    mono_profiler_set_gc_moves_callback(our_handle, on_moves);
    gct_emit_promise("copy");
}

void gct_mono_watch_moves(MonoProfilerHandle handle)
{
    our_handle = handle;
    gct_mono_note_earlier_threads();
    mono_profiler_set_domain_loading_callback(handle, on_first_domain);
}
