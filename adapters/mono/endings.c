/* Runs the module's own collections, on request and at the program's end; see endings.h. */
#include "endings.h"

#include "counters.h"
#include "finalizer_thread.h"
#include "helper_thread.h"
#include "module.h"
#include "pause_causes.h"
#include "saved_frames.h"
#include "snapshots.h"
#include "thread_state.h"

#include <gctrail/ending.h>
#include <gctrail/follow.h>
#include <gctrail/snapshot.h>

#include <mono/metadata/mono-gc.h>
#include <mono/metadata/threads.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* When a collection without a snapshot is worth its pause. */
#define MIN_UNPROVEN_BYTES (256U << 10)
#define MIN_UNPROVEN_SHARE 0.25
#define MAX_HEAP_BYTES (128 << 20)

static MonoProfilerHandle own_handle;
static pid_t process;
static _Atomic bool has_emitted_teardown;
static _Atomic bool is_signalled;
static __thread bool is_ending_here __attribute__((tls_model("initial-exec")));
static __thread bool teardown_follows_pause __attribute__((tls_model("initial-exec")));

/* Held for as long as one of our collections takes. It guards the two flags. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;
static bool has_stopped_serving;

/* A child has no helper thread, and a collection there would wait for threads that are gone. */
static bool is_forked_child(void)
{
    return getpid() != process;
}

static bool wants_last_snapshot(void)
{
    return gct_mono_takes_snapshots() && gct_snapshot_at_end();
}

static bool may_take_last_look(void)
{
    return gct_wants(gct_mono_takes_snapshots() ? GCT_LEVEL_GC : GCT_LEVEL_SAMPLED);
}

void gct_mono_emit_teardown(void)
{
    if (!atomic_exchange(&has_emitted_teardown, true))
        gct_emit_teardown();
}

static bool is_worth_a_collection(void)
{
    uint64_t bytes = 0;
    double share = gct_unproven_survivors(&bytes);
    return !gct_mono_uses_boehm() && bytes >= MIN_UNPROVEN_BYTES && share >= MIN_UNPROVEN_SHARE &&
           mono_gc_get_used_size() < MAX_HEAP_BYTES;
}

static void collect_last(struct gct_mono_ending ending, bool with_earlier_frames)
{
    gct_mono_hold_finalizers();
    gct_mono_restore_frames(with_earlier_frames);
    if (wants_last_snapshot())
        gct_mono_take_last_snapshot();
    else
        gct_mono_collect_for(GCT_PAUSE_FOR_LAST_CHECK);
    gct_mono_clear_frames();
    if (!ending.is_fatal)
        gct_mono_release_finalizers_soon();
}

/* The frames of the earlier collection bring back what the program has dropped since. That helps to
 * find leaks, but would falsify a snapshot that stands for this very moment. */
static bool wants_exact_snapshot(void)
{
    const struct gct_config *config = gct_config_in_force();
    return wants_last_snapshot() && config && config->heap == GCT_HEAP_EXIT;
}

static void take_last_look(struct gct_mono_ending ending)
{
    /* A program that calls Environment.Exit may have just returned from its work, so it has all its
     * data only together with the earlier frames. */
    bool has_frames = ending.interrupts_work && !gct_mono_has_lost_own_frames();
    bool is_working = has_frames && ending.is_fatal;
    bool with_earlier_frames = !is_working && !wants_exact_snapshot();
    gct_mono_check_finalizer();
    if (!is_working && !(has_frames && with_earlier_frames))
        gct_mono_emit_teardown();

    bool is_needed = wants_last_snapshot() || is_worth_a_collection();
    if (is_needed && ending.mono_collects_next && !wants_last_snapshot()) {
        gct_mono_restore_frames(with_earlier_frames);
        teardown_follows_pause = true;
        return;
    }
    if (is_needed)
        collect_last(ending, with_earlier_frames);
    gct_mono_emit_teardown();
}

static void end_once(struct gct_mono_ending ending)
{
    if (!has_ended && !has_stopped_serving)
        take_last_look(ending);
    has_ended = true;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

GCT_MONO_HAS_STACK_MARK void gct_mono_end(struct gct_mono_ending ending)
{
    if (!gct_wants(GCT_LEVEL_GC))
        return;
    if (is_forked_child()) {
        /* If Mono can shut down here, its own collection takes the snapshot. */
        gct_mono_emit_teardown();
        if (wants_last_snapshot())
            gct_snapshot_ask();
        return;
    }
    /* The thread is in a safe region if the program has called exit itself. */
    void *mark = NULL;
    void *cookie = mono_threads_enter_gc_unsafe_region(&mark);
    is_ending_here = true;
    gct_mono_wait_safely(take_lock);
    end_once(ending);
    pthread_mutex_unlock(&lock);
    is_ending_here = false;
    mono_threads_exit_gc_unsafe_region(cookie, &mark);
}

void gct_mono_stop_serving(void)
{
    gct_set_snapshot_prompt(NULL);
    gct_delay_ending_signals(NULL);
    if (is_forked_child())
        return;
    gct_mono_wait_safely(take_lock);
    has_stopped_serving = true;
    pthread_mutex_unlock(&lock);
    gct_mono_release_finalizers();
}

static void take_requested_snapshot(void)
{
    bool may_be_last = gct_snapshot_precedes_signal();
    if (may_be_last)
        gct_mono_hold_finalizers();
    gct_mono_take_wanted_snapshot();
    if (may_be_last)
        gct_mono_release_finalizers_soon();
}

/* The helper attaches as a tools thread, which has no managed Thread, so the program cannot see it.
 * Mono does not scan the stack of such a thread, and does not wait for it at exit. */
static void serve(void)
{
    pthread_mutex_lock(&lock);
    bool signalled = atomic_load(&is_signalled);
    if (!has_stopped_serving && (signalled || gct_mono_snapshot_is_wanted())) {
        mono_threads_attach_tools_thread();
        if (signalled)
            end_once((struct gct_mono_ending){.interrupts_work = true, .is_fatal = true});
        else
            take_requested_snapshot();
        mono_thread_info_detach();
    }
    if (signalled)
        gct_deliver_ending_signal();
    pthread_mutex_unlock(&lock);
}

static void tick(void)
{
    gct_mono_read_counters();
    gct_mono_check_finalizer();
}

static bool on_ending_signal(const struct gct_interruption *interruption)
{
    if (is_forked_child())
        gct_deliver_ending_signal();
    atomic_store(&is_signalled, true);
    gct_mono_wake_helper();
    return interruption->activity == GCT_ACTIVITY_SLEEPING && !gct_mono_is_collecting() &&
           !is_ending_here;
}

/* The helper thread calls malloc, which reserves 64 MiB of addresses for each new thread. Under a
 * limit on address space the program may need them, so only snapshots justify the thread. */
static bool needs_helper(void)
{
    struct rlimit addresses;
    return gct_mono_takes_snapshots() ||
           (gct_wants(GCT_LEVEL_SAMPLED) && getrlimit(RLIMIT_AS, &addresses) == 0 &&
            addresses.rlim_cur == RLIM_INFINITY);
}

void gct_mono_begin_serving(void)
{
    /* Otherwise we never collect, and the trace has no names for the finalizers' types. */
    if (may_take_last_look())
        gct_mono_watch_finalizer_thread(own_handle);
    if (!needs_helper())
        return;
    if (gct_mono_start_helper(tick, serve)) {
        gct_set_snapshot_prompt(gct_mono_wake_helper);
        gct_delay_ending_signals(on_ending_signal);
    } else if (gct_mono_takes_snapshots()) {
        fputs("gctrail: snapshots wait for the program's own collections, because the thread that "
              "takes them cannot start\n",
              stderr);
    }
}

static void on_phase(MonoProfiler *profiler, MonoProfilerGCEvent phase, uint32_t generation,
                     mono_bool mode)
{
    (void)profiler, (void)generation, (void)mode;
    gct_mono_finalizers_note_phase(phase);
    if (phase == MONO_GC_EVENT_PRE_STOP_WORLD && may_take_last_look())
        gct_mono_save_collecting_frames();
    if (phase == MONO_GC_EVENT_POST_START_WORLD_UNLOCKED && teardown_follows_pause)
        gct_mono_emit_teardown();
}

void gct_mono_prepare_endings(MonoProfilerHandle handle)
{
    own_handle = handle;
    process = getpid();
    gct_mono_prepare_saved_frames();
    mono_profiler_set_gc_event_callback(handle, on_phase);
}
