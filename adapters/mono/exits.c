/* Distinguishes a crash from an orderly exit. After an unhandled exception, Mono simply calls exit.
 * That closes the trace as usual, so a later run would replace it unless we mark it as a crash.
 * Returning from Main and calling Environment.Exit both shut the runtime down first, whatever the
 * exit status is. */
#include "module.h"

#include <stdatomic.h>
#include <stdlib.h>

static _Atomic bool has_shut_down;

static void on_cleanup(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&has_shut_down, true);
}

static void on_process_exit(int status, void *unused)
{
    (void)unused;
    if (status != 0 && !atomic_load(&has_shut_down))
        gct_mark_crashed();
}

void gct_mono_watch_exits(MonoProfilerHandle handle)
{
    mono_profiler_set_cleanup_callback(handle, on_cleanup);
    /* Exit handlers run in reverse order, so this runs before the recorder's closes the trace. */
    (void)on_exit(on_process_exit, NULL);
}
