/* Records Mono's allocations, samples some of them with their stacks, and follows the samples. */
#include "../common/own_work.h"
#include "following.h"
#include "interned_strings.h"
#include "module.h"
#include "new_exceptions.h"
#include "object_size.h"
#include "overflow.h"
#include "stale_addresses.h"
#include "type_sampler.h"

#include <gctrail/follow.h>

/* The largest object that a throw allocates is a stack trace of 1,000 frames. Larger ones, all of
 * which may be samples, need no slow search for a throw. */
#define MAX_THROW_BYTES (32U << 10)

static bool follows;
static bool samples_all; /* so that each sample must agree with its `alloc` */

/* `weight` is 0 if only the sampler by type has picked the object. The object cannot move during
 * the stack walk, because the pointer in this native frame pins it. */
static __attribute__((noinline)) void take_sample(MonoObject *object, uint64_t size, uint32_t rate,
                                                  uint64_t weight)
{
    GCT_OWN_WORK;
    uint64_t stack = gct_mono_stack_of_new_exception(rate);
    uint64_t followed_weight = gct_mono_followed_weight(object->vtable, size, rate, weight);
    bool is_followed = follows && followed_weight != 0;
    if (weight == 0 && !is_followed)
        return;
    if (stack == 0)
        stack = size <= MAX_THROW_BYTES ? gct_mono_allocating_stack() : gct_mono_current_stack();
    if (weight != 0)
        gct_emit_alloc_sample(object, object->vtable, size, weight, stack);
    if (is_followed)
        gct_follow_sample(object, object->vtable, size, followed_weight, stack);
}

static void on_allocation(MonoProfiler *profiler, MonoObject *object)
{
    (void)profiler;
    gct_mono_probe_stack(GCT_MONO_HOOK_ALLOCATION);
    uint32_t rate = gct_mono_type_rate(object->vtable);
    uint64_t size = gct_mono_object_size(object);
    gct_emit_alloc(object, object->vtable, size);
    if (gct_mono_may_be_interned(object, size) && !samples_all)
        size = gct_mono_estimate_interned(object, size);
    uint64_t weight = gct_sample((size_t)size);
    if (gct_mono_advance_type_sampler(rate) || weight != 0) {
        take_sample(object, size, rate, weight);
        if (follows)
            gct_mono_erase_stale_addresses();
    }
}

void gct_mono_watch_allocations(MonoProfilerHandle handle, const struct gct_config *config)
{
    follows = gct_mono_follow_samples(config);
    samples_all = config->stacks == GCT_STACKS_ALL;
    mono_profiler_enable_allocations();
    mono_profiler_set_gc_allocation_callback(handle, on_allocation);
    gct_mono_watch_new_exceptions(handle);
    if (gct_wants(GCT_LEVEL_OBJECTS))
        gct_emit_promise("alloc");
}
