/* Removes the module's callbacks when the recording has ended; see detach.h. */
#include "detach.h"

static MonoProfilerHandle shared_handle;

void gct_mono_prepare_detach(MonoProfilerHandle handle)
{
    shared_handle = handle;
}

/* The callbacks for rare events stay, including those that stop our work before Mono shuts down.
 * The callback for collections stays too, and calls this again in case a racing thread has
 * reinstalled a callback. */
void gct_mono_detach(void)
{
    MonoProfilerHandle handle = shared_handle;
    mono_profiler_set_gc_allocation_callback(handle, NULL);
    mono_profiler_set_gc_moves_callback(handle, NULL);
    mono_profiler_set_gc_handle_created_callback(handle, NULL);
    mono_profiler_set_gc_handle_deleted_callback(handle, NULL);
    mono_profiler_set_gc_finalizing_object_callback(handle, NULL);
    mono_profiler_set_gc_finalized_object_callback(handle, NULL);
    mono_profiler_set_gc_root_register_callback(handle, NULL);
    mono_profiler_set_gc_root_unregister_callback(handle, NULL);
    mono_profiler_set_call_instrumentation_filter_callback(handle, NULL);
    mono_profiler_set_method_enter_callback(handle, NULL);
    mono_profiler_set_method_leave_callback(handle, NULL);
    mono_profiler_set_method_tail_call_callback(handle, NULL);
    mono_profiler_set_method_exception_leave_callback(handle, NULL);
    mono_profiler_set_method_begin_invoke_callback(handle, NULL);
    mono_profiler_set_method_end_invoke_callback(handle, NULL);
    mono_profiler_set_exception_throw_callback(handle, NULL);
    mono_profiler_set_exception_clause_callback(handle, NULL);
    mono_profiler_set_monitor_contention_callback(handle, NULL);
    mono_profiler_set_jit_done_callback(handle, NULL);
    mono_profiler_set_class_loaded_callback(handle, NULL);
    mono_profiler_set_vtable_loading_callback(handle, NULL);
}
