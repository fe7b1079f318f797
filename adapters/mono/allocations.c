/* Records Mono's allocations, and samples some of them with their stacks. */
#include "module.h"
#include "object_size.h"
#include "overflow.h"

/* The object cannot move during the stack walk, because the pointer in this native frame pins
 * it. */
static __attribute__((noinline)) void emit_sample(MonoObject *object, uint64_t size,
                                                  uint64_t weight)
{
    uint64_t stack = gct_mono_current_stack();
    gct_emit_alloc_sample(object, object->vtable, size, weight, stack);
}

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_mono_probe_stack(GCT_MONO_HOOK_ALLOCATION);
    uint64_t size = gct_mono_object_size(object);
    gct_emit_alloc(object, object->vtable, size);
    uint64_t weight = gct_sample((size_t)size);
    if (weight != 0)
        emit_sample(object, size, weight);
}

void gct_mono_watch_allocations(MonoProfilerHandle handle)
{
    mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(handle, on_allocation);
    if (gct_wants(GCT_LEVEL_OBJECTS))
        gct_emit_promise("alloc");
}
