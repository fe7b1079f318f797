/* Records method calls. Mono's events for entering and leaving a method do not always come in
 * pairs. It unwinds methods that it never reported entering, such as precompiled ones, and a stack
 * overflow ends methods without an event. So each thread tracks its open calls, to ensure that in
 * the trace every leave or unwind ends the innermost enter. */
#include "call_filter.h"
#include "detach.h"
#include "exits.h"
#include "module.h"
#include "overflow.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_CAPACITY 256U

struct open_calls {
    MonoMethod **methods;
    size_t depth;
    size_t capacity;
    size_t untracked; /* how many innermost calls are not in `methods`, for lack of memory */
};

static __thread struct open_calls calls __attribute__((tls_model("initial-exec")));
static pthread_key_t release_key;
static size_t max_depth;
static _Atomic bool any_instrumented;

/* Main, if the filter leaves it out. Its events arrive anyway, because exits.c asks for them. */
static MonoMethod *_Atomic unwanted_main;

static void release(void *methods)
{
    free(methods);
    calls = (struct open_calls){0};
}

static __attribute__((noinline)) bool grow(void)
{
    size_t capacity = calls.capacity > 0 ? 2 * calls.capacity : FIRST_CAPACITY;
    MonoMethod **methods = reallocarray(calls.methods, capacity, sizeof(MonoMethod *));
    if (!methods)
        return false;
    calls.methods = methods;
    calls.capacity = capacity;
    pthread_setspecific(release_key, methods);
    return true;
}

static void on_enter(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)profiler, (void)context;
    gct_mono_probe_stack(GCT_MONO_HOOK_CALL);
    if (!gct_mono_is_recording() || method == atomic_load(&unwanted_main))
        return;
    if (calls.depth == calls.capacity && (calls.untracked > 0 || !grow())) {
        calls.untracked++;
        return;
    }
    calls.methods[calls.depth++] = method;
    if (calls.depth <= max_depth)
        gct_emit_method_enter(method);
}

static void unwind_innermost(void)
{
    if (calls.depth-- <= max_depth)
        gct_emit_method_unwind(calls.methods[calls.depth]);
}

static bool is_innermost(const MonoMethod *method)
{
    return calls.depth > 0 && calls.methods[calls.depth - 1] == method;
}

/* Logs an unwind for each open call inside that of `method`. Returns false, and does nothing, if
 * `method` is not open. */
static __attribute__((noinline)) bool unwind_to(const MonoMethod *method)
{
    size_t depth = calls.depth;
    while (depth > 0 && calls.methods[depth - 1] != method)
        depth--;
    while (depth > 0 && calls.depth > depth)
        unwind_innermost();
    return depth > 0;
}

static void leave(MonoMethod *method)
{
    if (calls.untracked > 0)
        calls.untracked--;
    else if ((is_innermost(method) || unwind_to(method)) && calls.depth-- <= max_depth)
        gct_emit_method_leave(method);
}

static void on_leave(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)profiler, (void)context;
    leave(method);
}

static void on_tail_call(MonoProfiler *profiler, MonoMethod *method, MonoMethod *target)
{
    (void)profiler, (void)target;
    leave(method);
}

static void on_unwind(MonoProfiler *profiler, MonoMethod *method, MonoObject *exception)
{
    (void)profiler, (void)exception;
    if (calls.untracked > 0)
        calls.untracked--;
    else if (is_innermost(method))
        unwind_innermost();
}

static MonoProfilerCallInstrumentationFlags choose(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (!gct_mono_call_filter_passes(method)) {
        if (gct_mono_is_main(method))
            atomic_store(&unwanted_main, method);
        return MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
    }
    atomic_store(&any_instrumented, true);
    return MONO_PROFILER_CALL_INSTRUMENTATION_ENTER | MONO_PROFILER_CALL_INSTRUMENTATION_LEAVE |
           MONO_PROFILER_CALL_INSTRUMENTATION_TAIL_CALL |
           MONO_PROFILER_CALL_INSTRUMENTATION_EXCEPTION_LEAVE;
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    if (!atomic_load(&any_instrumented) && gct_mono_is_recording())
        fputs("gctrail: no calls were recorded: the filter matched no method that ran\n", stderr);
}

void gct_mono_watch_calls(MonoProfilerHandle handle, const struct gct_config *config)
{
    if (!gct_mono_call_filter_set(config->calls) || pthread_key_create(&release_key, release) != 0)
        return;
    if (!gct_mono_options_have("=-aot") && !gct_mono_options_have(",-aot"))
        fputs("gctrail: calls of precompiled methods are not recorded without mono -O=-aot\n",
              stderr);
    max_depth = config->call_depth > 0 ? config->call_depth : SIZE_MAX;
    mono_profiler_set_call_instrumentation_filter_callback(handle, choose);
    mono_profiler_set_method_enter_callback(handle, on_enter);
    mono_profiler_set_method_leave_callback(handle, on_leave);
    mono_profiler_set_method_tail_call_callback(handle, on_tail_call);
    mono_profiler_set_method_exception_leave_callback(handle, on_unwind);
    mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
}
