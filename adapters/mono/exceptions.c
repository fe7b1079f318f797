/* Records thrown exceptions, and the catch and finally clauses that run.
 *
 * Mono also raises the clause event at the normal end of every `using`, `lock` and `foreach`. Even
 * a callback that ignores those slows a short loop by a quarter. So below the level `objects`, the
 * callback is installed only between a throw and its catch. It stays installed after an exception
 * that nothing catches. */
#include "exceptions.h"

#include "detach.h"
#include "module.h"
#include "new_exceptions.h"
#include "overflow.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/loader.h>
#include <pthread.h>

static MonoProfilerHandle our_handle;
static bool wants_every_clause;

/* Guards `uncaught`. A thread that holds it never reaches a safepoint. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t uncaught;
static __thread uint64_t uncaught_on_this_thread __attribute__((tls_model("initial-exec")));

/* The complement of the address, because Mono scans a thread's own variables with its stack. */
static __thread uintptr_t last_handled __attribute__((tls_model("initial-exec")));

bool gct_mono_program_has_handled(const MonoObject *exception)
{
    return last_handled == ~(uintptr_t)exception;
}

static void note_catch(void)
{
    uncaught_on_this_thread--;
    pthread_mutex_lock(&lock);
    if (--uncaught == 0)
        mono_profiler_set_exception_clause_callback(our_handle, NULL);
    pthread_mutex_unlock(&lock);
}

static void on_clause(MonoProfiler *profiler, MonoMethod *method, uint32_t index,
                      MonoExceptionEnum kind, MonoObject *exception)
{
    (void)profiler;
    gct_mono_probe_stack(GCT_MONO_HOOK_CLAUSE);
    if ((!wants_every_clause && (!exception || uncaught_on_this_thread == 0)) ||
        !gct_mono_is_recording())
        return;
    /* If there is no exception, the method was compiled in this process and already has its
     * name. */
    if (exception && gct_mono_stack_has_room())
        gct_mono_name_method(method, method);
    if (exception && kind != MONO_EXCEPTION_CLAUSE_FILTER &&
        mono_class_get_image(mono_method_get_class(method)) != mono_get_corlib())
        last_handled = ~(uintptr_t)exception;
    gct_emit_exception_clause(kind, index, method, exception);
    if (!wants_every_clause && kind == MONO_EXCEPTION_CLAUSE_NONE)
        note_catch();
}

static void note_throw(void)
{
    uncaught_on_this_thread++;
    pthread_mutex_lock(&lock);
    if (uncaught++ == 0)
        mono_profiler_set_exception_clause_callback(our_handle, on_clause);
    pthread_mutex_unlock(&lock);
}

static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler;
    if (!gct_mono_is_recording())
        return;
    gct_mono_forget_new_exception();
    gct_emit_exception_throw(exception, gct_mono_current_stack());
    gct_mono_note_guard_closing();
    if (!wants_every_clause)
        note_throw();
}

static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    uncaught = uncaught_on_this_thread;
}

void gct_mono_watch_exceptions(MonoProfilerHandle handle)
{
    our_handle = handle;
    pthread_atfork(NULL, NULL, after_fork_in_child);
    wants_every_clause = gct_wants(GCT_LEVEL_OBJECTS);
    mono_profiler_enable_clauses();
    mono_profiler_set_exception_throw_callback(handle, on_throw);
    if (wants_every_clause)
        mono_profiler_set_exception_clause_callback(handle, on_clause);
}
