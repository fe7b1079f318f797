/* Records finalizers. Mono reports a run of finalizers whenever its finalizer thread wakes, but
 * that is mostly for other work. So we log the start of a run only when its first finalizer
 * begins. */
#include "module.h"

static __thread enum { NO_RUN, EMPTY_RUN, RUN } run __attribute__((tls_model("initial-exec")));

static void on_run_begin(MonoProfiler *profiler)
{
    (void)profiler;
    run = EMPTY_RUN;
}

static void on_run_end(MonoProfiler *profiler)
{
    (void)profiler;
    if (run == RUN)
        gct_emit_finalizer_run_end();
    run = NO_RUN;
}

static void on_begin(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    if (run == EMPTY_RUN) {
        gct_emit_finalizer_run_begin();
        run = RUN;
    }
    gct_emit_finalizer_begin(object);
}

static void on_end(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_emit_finalizer_end(object);
}

void gct_mono_watch_finalizers(MonoProfilerHandle handle)
{
    mono_profiler_set_gc_finalizing_callback(handle, on_run_begin);
    mono_profiler_set_gc_finalized_callback(handle, on_run_end);
    mono_profiler_set_gc_finalizing_object_callback(handle, on_begin);
    mono_profiler_set_gc_finalized_object_callback(handle, on_end);
}
