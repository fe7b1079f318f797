/* Tells a crash from an orderly end. Mono ends an unhandled exception with a plain call of exit,
 * which closes the trace as usual, so later runs would replace it. Returning from Main and
 * Environment.Exit both shut the runtime down first, whatever their status. */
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
    /* The recorder registered its own handler earlier, so it closes the trace after this one. */
    (void)on_exit(on_process_exit, NULL);
}
