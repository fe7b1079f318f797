/* Throws, and the handlers that run. */
#include "module.h"

static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler;
    gct_emit_exception_throw(exception, gct_mono_current_stack());
}

/* It is also raised, without an exception, at the ordinary end of every `using` and `foreach`. */
static void on_clause(MonoProfiler *profiler, MonoMethod *method, uint32_t index,
                      MonoExceptionEnum kind, MonoObject *exception)
{
    (void)profiler;
    /* Without one, the method was compiled here and so has its name. */
    if (exception)
        gct_mono_name_method(method, method);
    if (exception || gct_wants(GCT_LEVEL_OBJECTS))
        gct_emit_exception_clause(kind, index, method, exception);
}

void gct_mono_watch_exceptions(MonoProfilerHandle handle)
{
    mono_profiler_enable_clauses();
    mono_profiler_set_exception_throw_callback(handle, on_throw);
    mono_profiler_set_exception_clause_callback(handle, on_clause);
}
