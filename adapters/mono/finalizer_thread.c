/* Times the running finalizer, and delays the next during a hold; see finalizer_thread.h. */
#include "finalizer_thread.h"

#include "clock.h"
#include "thread_state.h"

#include <gctrail/record.h>

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define BLOCKED_NS GCT_MONO_SECOND_NS
#define REPEAT_NS (GCT_MONO_SECOND_NS / 2)
#define FOREVER INT64_MAX
#define LOOK_AGAIN_US 1000

/* Finalizers are timed on a clock that stands still during pauses. */
static _Atomic int64_t paused_ns;
static _Atomic int64_t pause_start_ns; /* 0 between pauses */

static const void *_Atomic running_vtable; /* NULL between finalizers */
static _Atomic int64_t running_since_ns;
static _Atomic int64_t reported_at_ns;

static _Atomic int64_t held_until_ns;

void gct_mono_hold_finalizers(void)
{
    atomic_store(&held_until_ns, FOREVER);
}

void gct_mono_release_finalizers(void)
{
    atomic_store(&held_until_ns, 0);
}

void gct_mono_release_finalizers_soon(void)
{
    atomic_store(&held_until_ns, gct_mono_now_ns() + GCT_MONO_SECOND_NS);
}

static void wait_for_release(void)
{
    while (gct_mono_now_ns() < atomic_load(&held_until_ns))
        usleep(LOOK_AGAIN_US);
}

static void on_begin(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    if (atomic_load(&held_until_ns) != 0)
        gct_mono_wait_safely(wait_for_release);
    /* Release, matched by the loads in gct_mono_check_finalizer. Whoever sees this finalizer's
     * start sees that the previous one has ended, and whoever sees its vtable sees its start. */
    atomic_store_explicit(&running_since_ns, gct_mono_now_ns() - atomic_load(&paused_ns),
                          memory_order_release);
    atomic_store_explicit(&running_vtable, object->vtable, memory_order_release);
}

static void on_end(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler, (void)object;
    atomic_store_explicit(&running_vtable, NULL, memory_order_release);
}

int64_t gct_mono_finalizer_duration_ns(void)
{
    if (!atomic_load(&running_vtable))
        return 0;
    int64_t now_ns = gct_mono_now_ns();
    return now_ns - atomic_load(&paused_ns) - atomic_load(&running_since_ns);
}

void gct_mono_check_finalizer(void)
{
    /* The time is read first, so a delay of this thread can only shorten the duration. */
    int64_t now_ns = gct_mono_now_ns();
    if (atomic_load(&pause_start_ns) != 0)
        return;
    const void *vtable = atomic_load(&running_vtable);
    int64_t duration_ns = now_ns - atomic_load(&paused_ns) - atomic_load(&running_since_ns);
    int64_t last_ns = atomic_load(&reported_at_ns);
    if (vtable && duration_ns >= BLOCKED_NS && now_ns - last_ns >= REPEAT_NS &&
        atomic_compare_exchange_strong(&reported_at_ns, &last_ns, now_ns))
        gct_emit_finalizer_blocked(vtable, (uint64_t)duration_ns);
}

void gct_mono_finalizers_note_phase(MonoProfilerGCEvent phase)
{
    if (phase == MONO_GC_EVENT_PRE_STOP_WORLD) {
        atomic_store(&pause_start_ns, gct_mono_now_ns());
        int64_t until_ns = atomic_load(&held_until_ns);
        if (until_ns != FOREVER)
            atomic_compare_exchange_strong(&held_until_ns, &until_ns, 0);
    } else if (phase == MONO_GC_EVENT_POST_START_WORLD) {
        atomic_fetch_add(&paused_ns, gct_mono_now_ns() - atomic_load(&pause_start_ns));
        atomic_store(&pause_start_ns, 0);
    } else if (phase == MONO_GC_EVENT_POST_START_WORLD_UNLOCKED) {
        gct_mono_check_finalizer();
    }
}

/* A forked child has no finalizer thread. */
static void after_fork_in_child(void)
{
    atomic_store(&running_vtable, NULL);
}

void gct_mono_watch_finalizer_thread(MonoProfilerHandle handle)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
    mono_profiler_set_gc_finalizing_object_callback(handle, on_begin);
    mono_profiler_set_gc_finalized_object_callback(handle, on_end);
}
