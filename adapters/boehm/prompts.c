/* A collection from another thread stops the program with a signal, which cuts its sleeps short,
 * and libgc must have been told to expect threads. So the program's next allocation collects
 * instead. Only where snapshots come by request alone is an idle program interrupted. */
#include "prompts.h"

#include "adapter.h"
#include "threads.h"

#include <gctrail/snapshot.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool interrupts_idlers;
static _Atomic bool expects_threads;
static _Atomic bool is_waiting;
static GCT_BOEHM_THREAD_LOCAL bool is_prompted;

bool gct_boehm_is_prompted(void)
{
    return is_prompted;
}

/* NULL if a collection does no harm now. */
static const char *find_obstacle(void)
{
    if (!LIBGC(is_init_called)())
        return "the program has not initialised libgc";
    if (LIBGC(is_disabled)() || LIBGC(get_disable_automatic_collection)())
        return "the program has switched collections off";
    if (LIBGC(get_find_leak)())
        return "libgc is in its leak-finding mode";
    /* libgc may still wait for its parent's threads. */
    if (!gct_boehm_has_collected_here() &&
        (gct_boehm_has_had_other_threads() || LIBGC(get_parallel)()))
        return "this child of a threaded process has never collected";
    return NULL;
}

static void collect(void)
{
    is_prompted = true;
    LIBGC(gcollect)();
    is_prompted = false;
}

/* The program expects no finalizer to run on this thread, or at this time. */
static void *collect_without_finalizers(void *unused)
{
    int on_demand = LIBGC(get_finalize_on_demand)();
    GC_finalizer_notifier_proc notifier = LIBGC(get_finalizer_notifier)();
    LIBGC(set_finalize_on_demand)(true);
    LIBGC(set_finalizer_notifier)(NULL);
    collect();
    LIBGC(set_finalizer_notifier)(notifier);
    LIBGC(set_finalize_on_demand)(on_demand);
    return unused;
}

static void collect_as_guest(void)
{
    struct GC_stack_base base;
    if (LIBGC(get_stack_base)(&base) != GC_SUCCESS ||
        LIBGC(register_my_thread)(&base) != GC_SUCCESS)
        return;
    collect_without_finalizers(NULL);
    LIBGC(unregister_my_thread)();
}

void gct_boehm_serve_prompt(void)
{
    if (atomic_load_explicit(&is_waiting, memory_order_relaxed) && gct_wants(GCT_LEVEL_GC) &&
        atomic_exchange(&is_waiting, false) && gct_snapshot_wanted() &&
        LIBGC(thread_is_registered)() && !find_obstacle())
        collect();
}

void gct_boehm_prompt_soon(void)
{
    gct_snapshot_ask();
    is_waiting = true;
}

static void on_prompt(void)
{
    if (!expects_threads)
        is_waiting = true;
    else if (!find_obstacle())
        collect_as_guest();
}

static void at_exit(void)
{
    /* A forked child that has recorded nothing gets no trace for this. */
    if (!gct_wants(GCT_LEVEL_GC) || !gct_output_path())
        return;
    const char *obstacle = gct_boehm_is_allocating() || gct_boehm_is_collecting()
                               ? "the program exits from within libgc"
                               : find_obstacle();
    bool is_guest = !obstacle && !LIBGC(thread_is_registered)();
    if (is_guest && !gct_boehm_has_had_other_threads())
        obstacle = "the program exits on a thread that libgc does not know";
    if (obstacle) {
        dprintf(STDERR_FILENO, "gctrail: no snapshot at exit: %s\n", obstacle);
        return;
    }
    gct_snapshot_ask();
    if (is_guest)
        collect_as_guest();
    else
        LIBGC(call_with_gc_active)(collect_without_finalizers, NULL);
}

/* libgc starts its marker threads when it is told to expect threads, unless GC_parallel says that
 * it has them. A program without threads of its own would have none, and may count on that, as
 * unshare does. So the variable is set for the moment of the call. libgc still starts its markers
 * if the program makes a thread later. */
static void expect_threads(void)
{
    int *markers = (int *)(uintptr_t)gct_boehm_real[GCT_BOEHM_parallel];
    bool is_alone = markers && *markers == 0 && !gct_boehm_has_had_other_threads();
    if (is_alone)
        *markers = 1;
    LIBGC(allow_register_threads)();
    if (is_alone)
        *markers = 0;
}

void gct_boehm_prompts_after_init(void)
{
    if (interrupts_idlers && !expects_threads && LIBGC(thread_is_registered)()) {
        expect_threads();
        expects_threads = true;
    }
}

void gct_boehm_watch_prompts(const struct gct_config *config)
{
    interrupts_idlers = config->heap == GCT_HEAP_REQUEST;
    gct_set_snapshot_prompt(on_prompt);
    if (config->heap == GCT_HEAP_EXIT)
        atexit(at_exit);
}
