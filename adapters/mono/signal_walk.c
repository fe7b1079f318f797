/* Walks a managed stack from a signal handler; see signal_walk.h. */
#include "signal_walk.h"

#include <mono/metadata/appdomain.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define MAX_FLAG_INDEX 512U

/* Mono exports this for its own profilers, but declares it in no header. */
__attribute__((weak)) void *mono_thread_info_current_unchecked(void);

/* What on_sample_hit is to do: walk the stack if `visit` is set, or else copy `word` to `value`. */
struct request {
    MonoStackWalkAsyncSafe visit;
    void *data;
    const volatile int32_t *word;
    int32_t value;
};

static __thread struct request *_Atomic request __attribute__((tls_model("initial-exec")));

static pthread_t starting_thread;
static bool is_starting;
static sigset_t handled_before;

static int monos_signal;
static void (*monos_handler)(int, siginfo_t *, void *);
static size_t flag_index; /* counted in 32-bit words of Mono's thread record */

static void on_sample_hit(MonoProfiler *profiler, const mono_byte *address, const void *context)
{
    (void)profiler, (void)address;
    struct request *ours = atomic_load(&request);
    if (ours && ours->visit)
        mono_stack_walk_async_safe(ours->visit, (void *)context, ours->data);
    else if (ours)
        ours->value = *ours->word;
}

static void run_in_monos_handler(struct request *ours, void *context)
{
    atomic_store(&request, ours);
    monos_handler(monos_signal, &(siginfo_t){.si_signo = monos_signal}, context);
    atomic_store(&request, NULL);
}

void gct_mono_signal_walk(MonoStackWalkAsyncSafe visit, void *context, void *data)
{
    /* A thread that is ending leaves its domain, frees its thread record, and only then clears the
     * pointer to it. So without a domain, the record may already be freed. */
    if (!mono_domain_get())
        return;
    /* Mono also sets the flag while it aborts or suspends another thread, and crashes if the flag
     * is set twice. */
    const volatile int32_t *thread = mono_thread_info_current_unchecked();
    if (thread && thread[flag_index] == 0)
        run_in_monos_handler(&(struct request){.visit = visit, .data = data}, context);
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

/* Mono names its main thread, installs its sampling handler on the lowest free real-time signal,
 * and then raises runtime_initialized. So its signal is the one that gains a handler after this
 * event. */
static void on_thread_named(MonoProfiler *profiler, uintptr_t thread, const char *name)
{
    (void)profiler, (void)thread, (void)name;
    if (pthread_equal(pthread_self(), starting_thread) && is_starting)
        handled_before = handled_signals();
}

static bool find_handler(void)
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

/* The layout of Mono's thread record is private. We find the flag by looking for the word that is 1
 * inside the handler and 0 outside it. */
static bool find_flag(void)
{
    const volatile int32_t *thread =
        mono_thread_info_current_unchecked ? mono_thread_info_current_unchecked() : NULL;
    for (flag_index = 0; thread && flag_index < MAX_FLAG_INDEX; flag_index++) {
        struct request look = {.word = &thread[flag_index]};
        if (*look.word == 0)
            run_in_monos_handler(&look, &(ucontext_t){0});
        if (look.value == 1 && *look.word == 0)
            return true;
    }
    return false;
}

bool gct_mono_signal_walk_prepare(void)
{
    is_starting = false;
    return find_handler() && find_flag();
}

bool gct_mono_signal_walk_enable(MonoProfilerHandle handle)
{
    mono_profiler_enable_sampling(handle);
    if (!mono_profiler_set_sample_mode(handle, MONO_PROFILER_SAMPLE_MODE_NONE, 1))
        return false;
    starting_thread = pthread_self();
    is_starting = true;
    handled_before = handled_signals();
    mono_profiler_set_thread_name_callback(handle, on_thread_named);
    mono_profiler_set_sample_hit_callback(handle, on_sample_hit);
    return true;
}
