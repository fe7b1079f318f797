/* Turns libgc's callbacks into events for collections, pauses and the heap's size. libgc calls them
 * under its lock, so only one runs at a time. Most run with the world stopped, so nothing here may
 * take a lock or allocate.
 *
 * We count a collection when a marking runs to its end, as GC_get_gc_no does. libgc's own start and
 * end events are not usable for this: an incremental collection has neither, and an abandoned one
 * has only a start. */
#include "collections.h"

#include "../common/own_work.h"
#include "../common/slowest_thread.h"
#include "batch_trimming.h"
#include "code_ids.h"
#include "collection_requests.h"
#include "following.h"
#include "heap_use.h"
#include "languages/types.h"
#include "markers.h"
#include "roots.h"
#include "snapshot.h"
#include "state.h"
#include "triggers.h"

#include <gctrail/snapshot.h>

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PARTIAL, FULL, GENERATIONS };

static bool takes_snapshots;
static bool takes_scheduled_snapshots;
static bool takes_auto_snapshots; /* gct_snapshot_due then counts nothing, and may be asked twice */
static bool samples_cpu;
static _Atomic bool explains_pauses;
static _Atomic bool has_stop_function;

static int64_t collections_begun[GENERATIONS];
static int64_t generation = PARTIAL; /* of the current collection, or else of the next */
static bool has_begun;
static bool is_marking;
static bool is_gathering_roots;
static bool has_gathered_roots;
static unsigned markings; /* how many the current full collection has begun */
static uint64_t heap_bytes;

/* libgc stores only one callback of each sort, and we need that place. So the program's callback is
 * kept here, and ours calls it. */
#define CHAINED(name, type)                  \
    static _Atomic(type) programs_##name;    \
    static void on_set_##name(type callback) \
    {                                        \
        programs_##name = callback;          \
    }                                        \
    static type on_get_##name(void)          \
    {                                        \
        return programs_##name;              \
    }
CHAINED(on_collection_event, GC_on_collection_event_proc)
CHAINED(on_thread_event, GC_on_thread_event_proc)
CHAINED(on_heap_resize, GC_on_heap_resize_proc)
CHAINED(start_callback, GC_start_callback_proc)

static void note_heap_size(void)
{
    uint64_t bytes = LIBGC(get_heap_size)();
    if (bytes != heap_bytes)
        gct_emit_heap_size(heap_bytes = bytes);
}

static void begin_collection(void)
{
    if (!has_begun)
        gct_emit_collection_begin(collections_begun[generation]++, generation);
    has_begun = true;
}

/* Returns false once the recording has ended, and in the child of a raw clone. Such a child may
 * have inherited our locks from a thread that does not exist in it. */
static bool wants_snapshots(void)
{
    return takes_snapshots && gct_wants(GCT_LEVEL_GC);
}

/* Only the first marking of a full collection pushes every root. Gathering the roots lengthens the
 * pause, so we do it only if a snapshot may follow, and once at the start to learn which of this
 * libgc's calls we can observe. */
static bool needs_roots(void)
{
    return wants_snapshots() && generation == FULL && markings == 1 &&
           (takes_scheduled_snapshots || !has_gathered_roots ||
            (takes_auto_snapshots ? gct_snapshot_due(gct_boehm_is_collecting_on_request)
                                  : gct_snapshot_wanted()));
}

/* A stop function can end a full collection after libgc has announced it, but before it has cleared
 * the marks. No event says so, and in the incremental mode the next collection may be partial. */
static void notice_if_full_collection_was_dropped(void)
{
    if (generation == FULL && markings == 0 && has_stop_function && LIBGC(is_incremental_mode)() &&
        gct_boehm_has_marked_sample())
        generation = PARTIAL;
}

static void begin_marking(void)
{
    /* If the marking could be abandoned, the collection is logged only when the marking ends. */
    if (!has_stop_function && !LIBGC(is_incremental_mode)())
        begin_collection();
    gct_emit_mark_start(generation);
    is_marking = true;
    markings++;
    if (generation == FULL && markings == 1)
        gct_boehm_note_full_marking();
    is_gathering_roots = needs_roots();
    has_gathered_roots |= is_gathering_roots;
    if (is_gathering_roots)
        gct_boehm_begin_roots();
}

static void end_marking(bool is_complete)
{
    is_marking = false;
    gct_emit_mark_end(generation);
    if (is_complete)
        begin_collection();
    if (is_gathering_roots)
        gct_boehm_end_roots();
    if (is_gathering_roots && is_complete && wants_snapshots())
        gct_boehm_snapshot_if_due();
    if (is_complete)
        gct_boehm_name_new_samples();
    if (takes_snapshots)
        gct_boehm_forget_roots();
    /* A collection that took several markings cannot give a snapshot. If one is due, ask for
     * another collection. */
    if (is_complete && generation == FULL && markings > 1 && wants_snapshots() &&
        takes_scheduled_snapshots && gct_snapshot_due(false))
        gct_boehm_request_collection();
}

static void end_collection(void)
{
    gct_emit_reclaim_end(generation);
    gct_boehm_log_use(generation == FULL);
    gct_boehm_forget_long_lists();
    gct_boehm_check_samples(generation == FULL);
    if (takes_snapshots)
        gct_boehm_after_finalization();
    gct_language_end_naming();
    if (wants_snapshots())
        gct_boehm_last_collector = getpid();
    gct_emit_collection_end(collections_begun[generation] - 1, generation);
    note_heap_size();
    has_begun = false;
    generation = PARTIAL;
}

/* This waits until the world has restarted, so that it holds up only the threads that need libgc's
 * lock, and so that no thread is stopped while it holds ours. */
static __attribute__((noinline)) void log_cause(void)
{
    if (!explains_pauses || !gct_wants(GCT_LEVEL_GC))
        return;
    int saved = errno;
    struct gct_boehm_trigger trigger;
    gct_boehm_find_trigger(&trigger);
    gct_emit_pause_cause(trigger.cause, gct_boehm_stack_of_pause(trigger.calls, trigger.count));
    gct_boehm_erase_dead_frames();
    errno = saved;
}

static void record_phase(GC_EventType phase)
{
    GCT_OWN_WORK;
    switch (phase) {
    case GC_EVENT_PRE_STOP_WORLD:
        notice_if_full_collection_was_dropped();
        if (samples_cpu)
            gct_boehm_name_markers();
        if (wants_snapshots())
            gct_boehm_prepare_roots();
        gct_emit_world_stopping(generation);
        gct_begin_stop();
        break;
    case GC_EVENT_POST_STOP_WORLD:
        gct_emit_world_stopped(generation);
        gct_end_stop();
        break;
    case GC_EVENT_MARK_START:
        begin_marking();
        break;
    case GC_EVENT_MARK_END:
        end_marking(true);
        break;
    case GC_EVENT_PRE_START_WORLD:
        if (is_marking)
            end_marking(false);
        gct_emit_world_restarting(generation);
        break;
    case GC_EVENT_POST_START_WORLD:
        gct_emit_world_restarted(generation);
        log_cause();
        break;
    case GC_EVENT_RECLAIM_START:
        gct_boehm_measure_use_before();
        gct_emit_reclaim_start(generation);
        gct_boehm_before_finalization();
        break;
    case GC_EVENT_RECLAIM_END:
        end_collection();
        break;
    default:
        break;
    }
}

static void on_phase(GC_EventType phase)
{
    gct_boehm_is_collecting = true;
    record_phase(phase);
    GC_on_collection_event_proc next = programs_on_collection_event;
    if (next)
        next(phase);
    /* An abandoned collection has no end event. */
    if (phase == GC_EVENT_END || phase == GC_EVENT_RECLAIM_END ||
        (phase == GC_EVENT_POST_START_WORLD && !has_begun))
        gct_boehm_is_collecting = false;
}

static void on_full_collection(void)
{
    generation = FULL;
    markings = 0;
    GC_start_callback_proc next = programs_start_callback;
    if (next)
        next();
}

static void on_thread(GC_EventType event, void *thread)
{
    if (event == GC_EVENT_THREAD_SUSPENDED && wants_snapshots())
        gct_boehm_note_stopped_thread(thread);
    if (event == GC_EVENT_THREAD_SUSPENDED)
        gct_emit_thread_suspend(thread, NULL);
    else if (event == GC_EVENT_THREAD_UNSUSPENDED)
        gct_emit_thread_restart(thread);
    GC_on_thread_event_proc next = programs_on_thread_event;
    if (next)
        next(event, thread);
}

static void on_resize(GC_word bytes)
{
    note_heap_size();
    GC_on_heap_resize_proc next = programs_on_heap_resize;
    if (next)
        next(bytes);
}

GCT_BOEHM_MARKER(requests) static int on_try_to_collect(GC_stop_func stop)
{
    has_stop_function = true;
    int is_complete = LIBGC(try_to_collect)(stop);
    gct_boehm_keep_frame();
    return is_complete;
}

static void on_set_stop_func(GC_stop_func stop)
{
    has_stop_function = true;
    LIBGC(set_stop_func)(stop);
}

#define TAKE_OVER(name, ours)              \
    programs_##name = LIBGC(get_##name)(); \
    LIBGC(set_##name)(ours);               \
    GCT_BOEHM_REPLACE(set_##name)          \
    GCT_BOEHM_REPLACE(get_##name)

void gct_boehm_watch_collections(gct_boehm_function *targets, const struct gct_config *config)
{
    takes_snapshots = config->heap != GCT_HEAP_OFF;
    takes_scheduled_snapshots = config->heap == GCT_HEAP_MAJOR;
    takes_auto_snapshots = config->heap == GCT_HEAP_AUTO;
    samples_cpu = config->cpu_hz > 0;
    gct_boehm_last_collector = getpid();
    TAKE_OVER(on_collection_event, on_phase)
    TAKE_OVER(on_thread_event, on_thread)
    TAKE_OVER(on_heap_resize, on_resize)
    TAKE_OVER(start_callback, on_full_collection)
    GCT_BOEHM_REPLACE(try_to_collect)
    GCT_BOEHM_REPLACE(set_stop_func)
    gct_watch_stops(gct_boehm_real[GCT_BOEHM_get_heap_size], false);
    note_heap_size();
}

void gct_boehm_explain_pauses(gct_boehm_function *targets)
{
    gct_boehm_watch_triggers(targets);
    explains_pauses = true;
}
