/* Follows the compilations of each thread, and recognises SGen's workers; see cpu_roles.h.
 *
 * Compilations nest, and one may run a static constructor, which is the program's work again. Mono
 * does not pair their events exactly: it may report one end several times, and an exception may
 * skip an end. So each thread has a stack of open tasks, and an end is matched by its method. */
#include "cpu_roles.h"

#include "../common/kernel.h"
#include <mono/metadata/appdomain.h>
#include <string.h>
#include <sys/prctl.h>

#define MAX_TASKS 8U
#define WORKER_NAME "SGen worker"

struct task {
    MonoMethod *method;
    enum gct_role role;
};

static __thread struct task tasks[MAX_TASKS];
static __thread size_t task_count;

static __thread bool is_worker __attribute__((tls_model("initial-exec")));

static void set_task_count(size_t count)
{
    task_count = count;
    /* Whatever Mono compiles or runs on our behalf remains our work. */
    if (gct_set_role(count > 0 ? tasks[count - 1].role : GCT_ROLE_UNSTATED) == GCT_ROLE_RECORDER)
        gct_set_role(GCT_ROLE_RECORDER);
}

static void begin_task(MonoMethod *method, enum gct_role role)
{
    if (task_count == MAX_TASKS)
        return;
    tasks[task_count] = (struct task){method, role};
    set_task_count(task_count + 1);
}

/* Ends this task, if it is open, and any that it has left open. */
static void end_task(MonoMethod *method, enum gct_role role)
{
    for (size_t i = task_count; i-- > 0;) {
        if (tasks[i].method == method && tasks[i].role == role) {
            set_task_count(i);
            return;
        }
    }
}

static void on_compiling(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    begin_task(method, GCT_ROLE_JIT);
}

static void on_compiled(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    (void)profiler, (void)code;
    end_task(method, GCT_ROLE_JIT);
}

static void on_failed(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    end_task(method, GCT_ROLE_JIT);
}

static void on_invoking(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (task_count > 0)
        begin_task(method, GCT_ROLE_UNSTATED);
}

static void on_invoked(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    end_task(method, GCT_ROLE_UNSTATED);
}

/* The compiler throws nothing while it works, so it has given up. */
static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler, (void)exception;
    while (task_count > 0 && tasks[task_count - 1].role == GCT_ROLE_JIT)
        set_task_count(task_count - 1);
}

void gct_mono_watch_cpu_roles(MonoProfilerHandle handle)
{
    mono_profiler_set_jit_begin_callback(handle, on_compiling);
    mono_profiler_set_jit_done_callback(handle, on_compiled);
    mono_profiler_set_jit_failed_callback(handle, on_failed);
    mono_profiler_set_method_begin_invoke_callback(handle, on_invoking);
    mono_profiler_set_method_end_invoke_callback(handle, on_invoked);
    mono_profiler_set_exception_throw_callback(handle, on_throw);
}

/* Mono raises no event for its workers, but they name themselves, and are in no domain. */
void gct_mono_recognise_worker(struct gct_frames *frames)
{
    char name[GCT_KERNEL_NAME_BYTES] = "";
    if (!is_worker && !mono_domain_get() && prctl(PR_GET_NAME, name) == 0 &&
        strcmp(name, WORKER_NAME) == 0) {
        is_worker = true;
        gct_signal_thread_name(gct_thread_id(), WORKER_NAME);
    }
    if (is_worker)
        frames->role = GCT_ROLE_COLLECTOR;
}
