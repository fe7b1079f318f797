/* Takes the stack before the runtime invokes an exception's constructor; see new_exceptions.h. */
#include "new_exceptions.h"

#include "module.h"
#include "roles.h"
#include "type_sampler.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>

/* The constructors allocate one small object, and some of them a message. */
#define MAX_CONSTRUCTOR_BYTES 512U

static __thread struct construction {
    MonoMethod *constructor; /* NULL if none is running */
    uint64_t stack;
} current __attribute__((tls_model("initial-exec")));

/* The rate of the type that the constructors allocate. A type's rate only falls, so the one that
 * was last seen is an upper bound. */
static _Atomic uint32_t last_rate = UINT32_MAX;

static bool is_library_constructor(MonoMethod *method)
{
    return mono_class_get_image(mono_method_get_class(method)) == mono_get_corlib() &&
           gct_mono_constructs_exception(method);
}

static bool sample_is_near(void)
{
    return gct_lane.bytes_before_sample <= MAX_CONSTRUCTOR_BYTES ||
           gct_mono_type_distance < (int64_t)atomic_load(&last_rate);
}

static void on_invoking(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (!current.constructor && sample_is_near() && is_library_constructor(method))
        current = (struct construction){method, gct_mono_allocating_stack()};
}

static void on_invoked(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (method == current.constructor)
        gct_mono_forget_new_exception();
}

uint64_t gct_mono_stack_of_new_exception(uint32_t rate)
{
    if (current.constructor)
        atomic_store(&last_rate, rate);
    return current.stack;
}

void gct_mono_forget_new_exception(void)
{
    current = (struct construction){0};
}

void gct_mono_watch_new_exceptions(MonoProfilerHandle handle)
{
    mono_profiler_set_method_begin_invoke_callback(handle, on_invoking);
    mono_profiler_set_method_end_invoke_callback(handle, on_invoked);
}
