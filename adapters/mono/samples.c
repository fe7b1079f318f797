/* The managed frames of CPU samples.
 *
 * Mono's walk is free of locks only inside Mono's own sampling handler, which sets a flag that is
 * not exported. So we have Mono install that handler but never send its signal, which would reach
 * sleeping threads too, and call it from the recorder's handler. It calls back on_sample_hit. */
#include "module.h"
#include "sampled_code.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static pthread_t starting_thread;
static bool is_starting;
static sigset_t handled_before;

static int monos_signal;
static void (*monos_handler)(int, siginfo_t *, void *);

/* Shutting down frees what a walk reads, so it waits for those under way. */
static _Atomic bool may_walk;
static _Atomic unsigned walks_under_way;

static __thread struct gct_frames *_Atomic filling __attribute__((tls_model("initial-exec")));

static mono_bool add_frame(MonoMethod *method, MonoDomain *domain, void *code, int offset,
                           void *data)
{
    (void)offset;
    struct gct_frames *frames = data;
    frames->methods[frames->method_count++] = gct_mono_sampled_method(method, domain, code);
    return frames->method_count == GCT_MAX_FRAMES;
}

static void on_sample_hit(MonoProfiler *profiler, const mono_byte *address, const void *context)
{
    (void)profiler, (void)address;
    struct gct_frames *frames = atomic_load(&filling);
    if (frames)
        mono_stack_walk_async_safe(add_frame, (void *)context, frames);
}

static void walk(void *context, struct gct_frames *frames)
{
    atomic_fetch_add(&walks_under_way, 1);
    if (atomic_load(&may_walk)) {
        atomic_store(&filling, frames);
        monos_handler(monos_signal, &(siginfo_t){.si_signo = monos_signal}, context);
        atomic_store(&filling, NULL);
    }
    atomic_fetch_sub(&walks_under_way, 1);
}

static sigset_t handled_signals(void)
{
    sigset_t handled;
    sigemptyset(&handled);
    struct sigaction action;
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
        if (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            sigaddset(&handled, signal);
    return handled;
}

/* Mono names its main thread, installs the handler for the lowest free real-time signal, and then
 * says that it is up. */
static void on_thread_named(MonoProfiler *profiler, uintptr_t thread, const char *name)
{
    (void)profiler, (void)thread, (void)name;
    if (pthread_equal(pthread_self(), starting_thread) && is_starting)
        handled_before = handled_signals();
}

static bool find_monos_handler(void)
{
    sigset_t handled = handled_signals();
    int found = 0;
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++) {
        if (sigismember(&handled, signal) && !sigismember(&handled_before, signal)) {
            monos_signal = signal;
            found++;
        }
    }
    struct sigaction action;
    if (found != 1 || sigaction(monos_signal, NULL, &action) != 0 ||
        !(action.sa_flags & SA_SIGINFO))
        return false;
    monos_handler = action.sa_sigaction;
    return true;
}

static void do_without_frames(const char *reason)
{
    fprintf(stderr, "gctrail: CPU samples have no managed stacks: %s\n", reason);
}

static void on_runtime_up(MonoProfiler *profiler)
{
    (void)profiler;
    is_starting = false;
    if (find_monos_handler())
        atomic_store(&may_walk, true);
    else
        do_without_frames("this Mono's sampling handler was not found");
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&may_walk, false);
    while (atomic_load(&walks_under_way) > 0)
        sched_yield();
    gct_mono_name_sampled_code();
}

static void on_finalizer_thread_awake(MonoProfiler *profiler)
{
    (void)profiler;
    gct_mono_name_sampled_code();
}

void gct_mono_watch_samples(void)
{
    /* Of its own, since other parts have some of these events. */
    MonoProfilerHandle handle = mono_profiler_create(NULL);
    mono_profiler_enable_sampling(handle);
    /* Mono aborts if its handler interrupts itself. */
    if (!mono_profiler_set_sample_mode(handle, MONO_PROFILER_SAMPLE_MODE_NONE, 1)) {
        do_without_frames("another profiler is sampling");
        return;
    }
    starting_thread = pthread_self();
    is_starting = true;
    handled_before = handled_signals();
    mono_profiler_set_thread_name_callback(handle, on_thread_named);
    mono_profiler_set_runtime_initialized_callback(handle, on_runtime_up);
    mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
    mono_profiler_set_gc_finalizing_callback(handle, on_finalizer_thread_awake);
    mono_profiler_set_sample_hit_callback(handle, on_sample_hit);
    gct_set_frame_walker(walk);
}
