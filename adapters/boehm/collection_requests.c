/* Runs the collections that snapshots need; see collection_requests.h.
 *
 * Collecting from the recorder's thread has two costs: libgc stops the program with a signal, which
 * cuts its sleeps short, and libgc must have been told to expect threads. So normally a request
 * only sets a flag, and the program's next allocation collects. The exception is --heap=request,
 * under which the recorder's thread collects, so that an idle program can answer too.
 *
 * That thread also collects when SIGINT or SIGTERM is about to kill the program. The interrupted
 * thread is held in the signal's handler meanwhile, and never runs again, so neither cost arises.
 */
#include "collection_requests.h"

#include "../common/own_work.h"
#include "languages/current.h"
#include "safe_points.h"
#include "state.h"
#include "threads.h"

#include <gctrail/snapshot.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REFUSALS_PER_TEST 61U /* a prime, so that the tests keep out of step with a loop */
#define MAX_DISABLED_MS 300U

static bool collects_in_background;
static bool relies_on_exit; /* the schedule has no snapshot but the last */
static GC_push_other_roots_proc first_push_other_roots;
static _Atomic bool expects_threads;
static _Atomic bool is_collection_requested;

/* Returns the reason why we must not collect at present, or NULL if we may. */
static const char *find_obstacle(void)
{
    if (!LIBGC(is_init_called)())
        return "the program has not initialised libgc";
    if (LIBGC(is_disabled)() || LIBGC(get_disable_automatic_collection)())
        return "the program has switched collections off";
    if (LIBGC(get_find_leak)())
        return "libgc is in its leak-finding mode";
    /* libgc might wait for threads that exist only in the parent. */
    if (gct_boehm_last_collector != getpid() &&
        (gct_boehm_has_had_other_threads() || LIBGC(get_parallel)()))
        return "this process was forked from one with threads and has not collected since, so a "
               "collection could hang";
    return NULL;
}

static void collect(void)
{
    GCT_OWN_WORK;
    gct_boehm_is_collecting_on_request = true;
    LIBGC(gcollect)();
    gct_boehm_is_collecting_on_request = false;
}

/* The program does not expect finalizers to run on this thread or at this time. */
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

static void collect_on_unregistered_thread(void)
{
    struct GC_stack_base base;
    if (LIBGC(get_stack_base)(&base) != GC_SUCCESS ||
        LIBGC(register_my_thread)(&base) != GC_SUCCESS)
        return;
    collect_without_finalizers(NULL);
    LIBGC(unregister_my_thread)();
}

/* A collection would crash on a coroutine's stack that libgc knows nothing of, although the program
 * may never collect there by itself. A program with a callback for roots may tell libgc about its
 * stack only in that callback, as Crystal does. */
static bool may_hide_stacks(void)
{
    return gct_language_hides_stacks() || LIBGC(get_push_other_roots)() == first_push_other_roots;
}

/* A request stays pending while this is true. The test makes system calls, so a refusal stands for
 * the next allocations too. */
static bool is_on_hidden_stack(void)
{
    static GCT_BOEHM_THREAD_LOCAL unsigned refusals_left;
    if (!may_hide_stacks() || !LIBGC(thread_is_registered)())
        return false;
    if (refusals_left > 0)
        refusals_left--;
    if (refusals_left == 0 && !gct_boehm_is_on_known_stack())
        refusals_left = REFUSALS_PER_TEST;
    return refusals_left > 0;
}

void gct_boehm_collect_if_requested(void)
{
    if (atomic_load_explicit(&is_collection_requested, memory_order_relaxed) &&
        gct_wants(GCT_LEVEL_GC) && !is_on_hidden_stack() &&
        atomic_exchange(&is_collection_requested, false) && gct_snapshot_wanted() &&
        LIBGC(thread_is_registered)() && !find_obstacle()) {
        if (gct_is_ending() || gct_snapshot_precedes_signal())
            collect_without_finalizers(NULL);
        else
            collect();
        gct_deliver_ending_signal();
    }
}

void gct_boehm_request_collection(void)
{
    gct_snapshot_ask();
    is_collection_requested = true;
}

static void on_collection_request(void)
{
    if (!expects_threads) {
        is_collection_requested = true;
        return;
    }
    if (!find_obstacle())
        collect_on_unregistered_thread();
    gct_deliver_ending_signal();
}

/* Another thread may have switched collections off for only a moment. */
static void await_enabled_collections(void)
{
    for (unsigned ms = 0;
         ms < MAX_DISABLED_MS && LIBGC(is_disabled)() && gct_boehm_has_had_other_threads(); ms++)
        usleep(1000);
}

static void at_exit(void)
{
    /* Do not start a trace just for this snapshot in a forked child that has recorded nothing. */
    if (!gct_wants(GCT_LEVEL_GC) || !gct_output_path())
        return;
    await_enabled_collections();
    const char *obstacle = gct_boehm_is_allocating || gct_boehm_is_collecting
                               ? "the program exits from within libgc"
                               : find_obstacle();
    bool is_unregistered = !obstacle && !LIBGC(thread_is_registered)();
    if (is_unregistered && !gct_boehm_has_had_other_threads())
        obstacle = "the program exits on a thread that libgc does not know";
    if (!obstacle && !is_unregistered && !gct_boehm_is_on_known_stack())
        obstacle = "the program exits on a stack that libgc does not know";
    if (obstacle) {
        if (relies_on_exit)
            dprintf(STDERR_FILENO, "gctrail: no snapshot at exit: %s\n", obstacle);
        return;
    }
    gct_snapshot_ask();
    if (is_unregistered)
        collect_on_unregistered_thread();
    else
        LIBGC(call_with_gc_active)(collect_without_finalizers, NULL);
}

/* Tells libgc to expect threads. That normally starts its marker threads too, unless GC_parallel
 * says that they exist already. A program that has no threads may depend on having none, for
 * example to call unshare. So we set GC_parallel for the duration of the call. libgc still starts
 * its markers if the program creates a thread later. */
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

void gct_boehm_allow_background_collections(void)
{
    if (collects_in_background && !gct_language_hides_stacks() && !expects_threads &&
        LIBGC(thread_is_registered)()) {
        expect_threads();
        expects_threads = true;
    }
}

static bool on_ending_signal(const struct gct_interruption *interruption)
{
    if (!expects_threads && !gct_boehm_is_collecting && !gct_snapshot_wanted())
        gct_deliver_ending_signal();
    if (!gct_boehm_is_outside_libgc(interruption))
        return false;
    /* A sleeping thread is held even if that is of no use to us, or it would see EINTR. */
    bool is_sleeping = interruption->activity == GCT_ACTIVITY_SLEEPING;
    if (expects_threads)
        return is_sleeping;
    if (find_obstacle())
        gct_deliver_ending_signal();
    if (!LIBGC(thread_is_registered)())
        return is_sleeping;
    if (!gct_boehm_is_on_known_stack()) {
        if (is_sleeping)
            gct_deliver_ending_signal();
        return false;
    }
    expect_threads();
    expects_threads = true;
    return true;
}

void gct_boehm_watch_collection_requests(const struct gct_config *config)
{
    first_push_other_roots = LIBGC(get_push_other_roots)();
    collects_in_background = config->heap == GCT_HEAP_REQUEST;
    relies_on_exit = config->heap == GCT_HEAP_EXIT;
    gct_set_snapshot_prompt(on_collection_request);
    if (gct_snapshot_at_end()) {
        atexit(at_exit);
        gct_boehm_prepare_safe_points();
        gct_delay_ending_signals(on_ending_signal);
    }
}
