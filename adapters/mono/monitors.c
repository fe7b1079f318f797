/* Records the waits for an object's lock. Mono raises no event for taking a lock that is free. */
#include "module.h"

static void on_contended(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_emit_monitor_contended(object, gct_mono_current_stack());
}

static void on_acquired(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_emit_monitor_acquired(object);
}

static void on_failed(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_emit_monitor_failed(object);
}

void gct_mono_watch_monitors(MonoProfilerHandle handle)
{
    mono_profiler_set_monitor_contention_callback(handle, on_contended);
    mono_profiler_set_monitor_acquired_callback(handle, on_acquired);
    mono_profiler_set_monitor_failed_callback(handle, on_failed);
}
