/* Notices how the program ends, and tells endings.c.
 *
 * Mono has no event for the return from Main, for the start of Environment.Exit, or for an
 * unhandled exception. We recognise them from the methods that the runtime invokes, and from the
 * call events of Main alone. We do not ask for the context of those calls: Mono would
 * then keep all of Main's locals alive, but would also stop optimising it.
 *
 * This file also distinguishes a crash from an orderly exit. After an unhandled exception, Mono
 * simply calls exit. That closes the trace as usual, so a later run would replace it unless we mark
 * it as a crash. Returning from Main and calling Environment.Exit both shut the runtime down first,
 * whatever the exit status is. */
#include "exits.h"

#include "endings.h"
#include "exceptions.h"
#include "foreground_threads.h"
#include "module.h"
#include "overflow.h"
#include "pause_causes.h"
#include "saved_frames.h"

#include <limits.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/loader.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static MonoMethod *_Atomic entry_point;
static _Atomic bool has_shut_down;
static MonoClassField *inner_exception_field;
static MonoClassField *earlier_traces_field;

static __thread enum {
    NOT_IN_MAIN,
    IN_MAIN,
    AFTER_MAIN
} progress __attribute__((tls_model("initial-exec")));

/* Main may call itself. Precompiled code reports no entry, so the count can fall below 0. */
static __thread long open_calls_of_main __attribute__((tls_model("initial-exec")));

static __thread bool throw_is_first __attribute__((tls_model("initial-exec")));

/* The last thing that Mono does for an unhandled exception is to invoke its ToString. */
static __thread bool has_just_invoked_to_string __attribute__((tls_model("initial-exec")));

/* This runs for every call through reflection. Testing one letter first saves most of its cost. */
static bool has_name(MonoMethod *method, const char *name)
{
    const char *actual = mono_method_get_name(method);
    return *actual == *name && strcmp(actual, name) == 0;
}

static bool is_corlib_method(MonoMethod *method, const char *class_name, const char *name)
{
    MonoClass *class = mono_method_get_class(method);
    return has_name(method, name) && mono_class_get_image(class) == mono_get_corlib() &&
           strcmp(mono_class_get_name(class), class_name) == 0;
}

static bool is_entry_point(MonoMethod *method)
{
    MonoAssembly *program = mono_assembly_get_main();
    MonoImage *image = mono_class_get_image(mono_method_get_class(method));
    return program && image == mono_assembly_get_image(program) &&
           mono_method_get_token(method) == mono_image_get_entry_point(image);
}

/* A program that embeds Mono may go on working after it has run an assembly's Main. */
static bool is_mono_itself(void)
{
    char path[PATH_MAX] = "";
    const char *name =
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    return name && (strcmp(name, "/mono") == 0 || strncmp(name, "/mono-", strlen("/mono-")) == 0);
}

static mono_bool note_frame(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                            mono_bool managed, void *found)
{
    (void)native_offset, (void)il_offset, (void)managed;
    *(MonoMethod **)found = method;
    return method != NULL;
}

/* Returns the innermost managed method, or NULL. Mono's interpreter reports none. */
static MonoMethod *calling_method(void)
{
    MonoMethod *method = NULL;
    if (mono_domain_get())
        mono_stack_walk_no_il(note_frame, (void *)&method);
    return method;
}

static bool is_in_environment_exit(void)
{
    MonoMethod *method = calling_method();
    return method && is_corlib_method(method, "Environment", "Exit");
}

bool gct_mono_is_main(const MonoMethod *method)
{
    return method == atomic_load(&entry_point);
}

static void note_return_from_main(void)
{
    progress = AFTER_MAIN;
    if (!is_mono_itself())
        return;
    /* The other threads may be about to finish, and Main's locals are then still of interest. */
    if (gct_mono_may_have_foreground_threads())
        gct_mono_save_own_frames(false);
    else
        gct_mono_end((struct gct_mono_ending){.interrupts_work = false});
}

static void on_enter(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)profiler, (void)context;
    open_calls_of_main += gct_mono_is_main(method);
}

static void on_leave(MonoProfiler *profiler, MonoMethod *method, MonoProfilerCallContext *context)
{
    (void)profiler, (void)context;
    if (gct_mono_is_main(method) && --open_calls_of_main == 0 && progress == IN_MAIN)
        note_return_from_main();
}

static bool is_start_of_thread(MonoMethod *method)
{
    return is_corlib_method(method, "ThreadHelper", "ThreadStart") ||
           is_corlib_method(method, "_ThreadPoolWaitCallback", "PerformWaitCallback");
}

static bool has_field_set(MonoObject *exception, MonoClassField *field)
{
    void *value = NULL;
    if (field)
        mono_field_get_value(exception, field, (void *)&value);
    return value != NULL;
}

/* If the exception wraps another, or is thrown again as those of tasks are, the frames of the first
 * throw are gone. */
static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler;
    throw_is_first = gct_mono_stack_has_room() &&
                     !has_field_set(exception, inner_exception_field) &&
                     !has_field_set(exception, earlier_traces_field);
}

/* Mono raises this while the frames are still on the stack. The exception need not be fatal, and a
 * handler that it has passed through may have disposed of the program's data. */
static void on_unwind(MonoProfiler *profiler, MonoMethod *method, MonoObject *exception)
{
    (void)profiler;
    bool is_outermost =
        gct_mono_is_main(method) ? --open_calls_of_main <= 0 : is_start_of_thread(method);
    if (is_outermost && gct_wants(GCT_LEVEL_GC))
        gct_mono_save_own_frames(throw_is_first && !gct_mono_program_has_handled(exception));
}

static MonoProfilerCallInstrumentationFlags choose(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (gct_mono_is_main(method))
        return MONO_PROFILER_CALL_INSTRUMENTATION_ENTER | MONO_PROFILER_CALL_INSTRUMENTATION_LEAVE |
               MONO_PROFILER_CALL_INSTRUMENTATION_EXCEPTION_LEAVE;
    return is_start_of_thread(method) ? MONO_PROFILER_CALL_INSTRUMENTATION_EXCEPTION_LEAVE
                                      : MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
}

static void on_invoke(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    if (!atomic_load(&entry_point) && is_entry_point(method)) {
        atomic_store(&entry_point, method);
        progress = IN_MAIN;
    } else if (is_corlib_method(method, "EventHandler", "Invoke")) {
        /* This may be the event ProcessExit, whose handlers may dispose of the program's data. */
        bool exits = is_in_environment_exit();
        if (exits || (progress == AFTER_MAIN && is_mono_itself()))
            gct_mono_end((struct gct_mono_ending){.interrupts_work = exits});
    }
}

static void on_invoked(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    has_just_invoked_to_string = has_name(method, "ToString");
    /* Main has no call event if it is precompiled or interpreted, or ends in a tail call. If its
     * frames were saved, it has ended with an exception. */
    if (gct_mono_is_main(method) && progress == IN_MAIN && !calling_method() &&
        !gct_mono_has_saved_own_frames())
        note_return_from_main();
}

static void on_initialized(MonoProfiler *profiler)
{
    (void)profiler;
    MonoClass *exception = mono_get_exception_class();
    inner_exception_field = mono_class_get_field_from_name(exception, "_innerException");
    earlier_traces_field = mono_class_get_field_from_name(exception, "captured_traces");
    gct_mono_count_later_threads();
    gct_mono_begin_serving();
}

static void on_shutdown(MonoProfiler *profiler)
{
    (void)profiler;
    gct_mono_end((struct gct_mono_ending){.interrupts_work = is_in_environment_exit(),
                                          .mono_collects_next = true});
    gct_mono_stop_serving();
    gct_mono_causes_note_shutdown();
}

static void on_cleanup(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&has_shut_down, true);
    gct_mono_emit_teardown();
}

static void on_process_exit(int status, void *unused)
{
    (void)unused;
    if (atomic_load(&has_shut_down))
        return;
    if (status != 0)
        gct_mark_crashed();
    /* Any other exit may come from inside the collector, where we could not collect. */
    if (status != 0 && has_just_invoked_to_string && mono_domain_get() &&
        !gct_mono_is_collecting()) {
        has_just_invoked_to_string = false;
        /* Several threads may fail at once. Each handler runs on only one of them, so the next
         * thread needs another to wait in, or it would end the process during the snapshot. */
        (void)on_exit(on_process_exit, NULL);
        gct_mono_end((struct gct_mono_ending){.interrupts_work = true, .is_fatal = true});
    }
    /* A forked child that has recorded nothing gets no trace just for this. */
    if (gct_output_path())
        gct_mono_emit_teardown();
}

void gct_mono_watch_exits(MonoProfilerHandle handle)
{
    mono_profiler_set_cleanup_callback(handle, on_cleanup);
    /* This part needs its own handle, because other parts use some of the same events. */
    MonoProfilerHandle own_handle = mono_profiler_create(NULL);
    gct_mono_prepare_endings(own_handle);
    gct_mono_watch_foreground_threads(own_handle);
    mono_profiler_set_runtime_initialized_callback(own_handle, on_initialized);
    mono_profiler_set_method_begin_invoke_callback(own_handle, on_invoke);
    mono_profiler_set_method_end_invoke_callback(own_handle, on_invoked);
    mono_profiler_set_call_instrumentation_filter_callback(own_handle, choose);
    mono_profiler_set_method_enter_callback(own_handle, on_enter);
    mono_profiler_set_method_leave_callback(own_handle, on_leave);
    mono_profiler_set_method_exception_leave_callback(own_handle, on_unwind);
    mono_profiler_set_exception_throw_callback(own_handle, on_throw);
    mono_profiler_set_runtime_shutdown_begin_callback(own_handle, on_shutdown);
    /* Exit handlers run in reverse order, so this runs before the recorder's closes the trace. The
     * second is a spare, for a thread that arrives before the first has been replaced. */
    (void)on_exit(on_process_exit, NULL);
    (void)on_exit(on_process_exit, NULL);
}
