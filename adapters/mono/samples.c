/* Adds the managed frames to CPU samples. */
#include "cpu_roles.h"
#include "lines.h"
#include "module.h"
#include "sampled_code.h"
#include "signal_walk.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_WAIT_MS 200

/* Mono's shutdown frees the data that a stack walk reads, so we delay it until the walks that are
 * under way have ended. */
static _Atomic bool may_walk;
static _Atomic unsigned walks_under_way;

struct sample {
    struct gct_frames *frames;
    struct gct_mono_positions positions;
};

static mono_bool add_frame(MonoMethod *method, MonoDomain *domain, void *code, int offset,
                           void *data)
{
    struct sample *sample = data;
    struct gct_frames *frames = sample->frames;
    if (frames->method_count == 0 && (uintptr_t)code + (uintptr_t)offset == frames->addresses[0])
        sample->positions.next_activity = GCT_MONO_RUNNING;
    uint64_t id = gct_mono_sampled_method(method, domain, code);
    gct_mono_add_position(&sample->positions, id == (uintptr_t)method ? method : NULL, offset);
    frames->methods[frames->method_count++] = id;
    return frames->method_count == GCT_MAX_FRAMES;
}

static void walk(void *context, struct gct_frames *frames)
{
    gct_mono_recognise_worker(frames);
    atomic_fetch_add(&walks_under_way, 1);
    struct sample sample = {.frames = frames, .positions.next_activity = GCT_MONO_CALLING};
    if (atomic_load(&may_walk))
        gct_mono_signal_walk(add_frame, context, &sample);
    atomic_fetch_sub(&walks_under_way, 1);
    gct_mono_add_lines_in_handler(frames->methods, &sample.positions);
}

static void warn_of_missing_stacks(const char *reason)
{
    fprintf(stderr, "gctrail: CPU samples have no managed stacks: %s\n", reason);
}

static void on_runtime_up(MonoProfiler *profiler)
{
    (void)profiler;
    if (gct_mono_is_interpreting())
        return;
    if (gct_mono_signal_walk_prepare())
        atomic_store(&may_walk, true);
    else
        warn_of_missing_stacks(
            "this version of Mono has a sampling handler that gctrail does not recognise");
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&may_walk, false);
    /* The wait is limited, because Environment.Exit may have suspended a thread for good in the
     * middle of a walk. */
    for (int waited = 0; atomic_load(&walks_under_way) > 0 && waited < LONGEST_WAIT_MS; waited++)
        usleep(1000);
    gct_mono_name_sampled_code();
}

static void on_finalizer_thread_awake(MonoProfiler *profiler)
{
    (void)profiler;
    gct_mono_name_sampled_code();
}

static void after_fork_in_child(void)
{
    atomic_store(&walks_under_way, 0);
}

void gct_mono_watch_samples(void)
{
    if (!gct_mono_prepare_sampled_code()) {
        warn_of_missing_stacks("there is not enough memory for the table of sampled code");
        return;
    }
    /* This part needs its own handle, because other parts use some of the same events. */
    MonoProfilerHandle handle = mono_profiler_create(NULL);
    gct_mono_watch_cpu_roles(handle);
    if (!gct_mono_signal_walk_enable(handle)) {
        warn_of_missing_stacks("another profiler is sampling");
        return;
    }
    mono_profiler_set_runtime_initialized_callback(handle, on_runtime_up);
    mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
    mono_profiler_set_gc_finalizing_callback(handle, on_finalizer_thread_awake);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    gct_set_frame_walker(walk);
}
