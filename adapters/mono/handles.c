/* Records the program's GC handles. A stack walk costs many times as much as creating a handle, so
 * handles get stacks only if the user has asked for every object or every stack. */
#include "following.h"
#include "module.h"

static bool with_stacks;

static uint64_t stack_if_wanted(void)
{
    /* Unloading a domain frees handles with the world stopped, when we must not walk the stack. */
    return with_stacks && !gct_mono_is_collecting() ? gct_mono_current_stack() : 0;
}

static void on_created(MonoProfiler *profiler, uint32_t handle, MonoGCHandleType kind,
                       MonoObject *object)
{
    (void)profiler;
    if (!gct_mono_handle_is_ours())
        gct_emit_handle_created(handle, kind, object, stack_if_wanted());
}

static void on_freed(MonoProfiler *profiler, uint32_t handle, MonoGCHandleType kind)
{
    (void)profiler;
    if (!gct_mono_handle_is_ours())
        gct_emit_handle_freed(handle, kind, stack_if_wanted());
}

void gct_mono_watch_handles(MonoProfilerHandle handle, const struct gct_config *config)
{
    with_stacks = config->level == GCT_LEVEL_OBJECTS || config->stacks == GCT_STACKS_ALL;
    mono_profiler_set_gc_handle_created_callback(handle, on_created);
    mono_profiler_set_gc_handle_deleted_callback(handle, on_freed);
}
