/* Takes heap snapshots. Mono reports the roots at the end of a collection if we ask at its start,
 * and the heap can be walked just before the world restarts.
 *
 * A concurrent collection keeps the objects that died while it ran. So if a snapshot is due then,
 * we ask for a collection of our own right after it. */
#include "snapshots.h"

#include "../common/own_work.h"
#include "ephemerons.h"
#include "module.h"
#include "object_size.h"
#include "pause_causes.h"
#include "saved_frames.h"
#include "transient_roots.h"

#include <gctrail/ending.h>
#include <gctrail/snapshot.h>

#include <mono/metadata/mono-gc.h>
#include <stdatomic.h>

static MonoProfilerHandle own_handle;
static __thread bool collecting_for_snapshot;
static _Atomic bool next_is_last;
static _Atomic bool has_taken_last;
static _Atomic uint64_t nursery_bytes;

/* The collector's lock guards these. */
static bool due_after_concurrent;
static bool taking;
static struct totals {
    uint64_t objects;
    uint64_t references;
    uint64_t roots;
} totals;

static void on_roots(MonoProfiler *profiler, uint64_t count, const mono_byte *const *slots,
                     MonoObject *const *objects)
{
    (void)profiler;
    for (uint64_t i = 0; i < count; i++) {
        if (gct_mono_is_restored_slot(slots[i]))
            continue;
        gct_emit_snapshot_root(slots[i], objects[i]);
        totals.roots++;
    }
}

/* Mono calls this several times for an object with many references. `slot_size` is 0 in all but the
 * first call, where it is the size of the heap slot and not of the object. */
static int on_object(MonoObject *object, MonoClass *class, uintptr_t slot_size, uintptr_t count,
                     MonoObject **values, uintptr_t *offsets, void *data)
{
    (void)data;
    if (slot_size > 0) {
        uint64_t size = gct_mono_object_size(object);
        totals.roots += gct_mono_log_restored_roots(object, size);
        gct_emit_snapshot_object(object, object->vtable, size);
        totals.objects++;
        totals.references += gct_mono_log_ephemerons(object, class);
    }
    for (uintptr_t i = 0; i < count; i++)
        gct_emit_snapshot_reference(object, offsets[i], values[i]);
    totals.references += count;
    return 0;
}

static void begin_collection(bool major, bool concurrent)
{
    bool due = major && !taking && !atomic_load(&has_taken_last) &&
               gct_snapshot_due(collecting_for_snapshot);
    if (concurrent) {
        due_after_concurrent = due;
    } else if (due || taking) {
        /* A second collection in the same pause moves objects and reports the roots again, so the
         * snapshot starts afresh. */
        taking = true;
        totals = (struct totals){0};
        gct_snapshot_begin();
        gct_mono_register_transient_ranges();
        mono_profiler_set_gc_roots_callback(own_handle, on_roots);
    }
}

static void finish_pause(void)
{
    GCT_OWN_WORK;
    if (!taking)
        return;
    taking = false;
    mono_profiler_set_gc_roots_callback(own_handle, NULL);
    mono_gc_walk_heap(0, on_object, NULL);
    gct_snapshot_end(totals.objects, totals.references, totals.roots);
    gct_mono_unregister_transient_ranges();
    if (atomic_load(&next_is_last))
        atomic_store(&has_taken_last, true);
}

static void on_phase(MonoProfiler *profiler, MonoProfilerGCEvent phase, uint32_t generation,
                     mono_bool mode)
{
    (void)profiler;
    bool major = generation > 0;
    if (phase == MONO_GC_EVENT_START) {
        /* Without samples, the best measure of allocation is that the nursery has filled up. */
        if (!major)
            gct_snapshot_count_allocation(atomic_load(&nursery_bytes));
        begin_collection(major, major && mode);
    } else if (phase == MONO_GC_EVENT_END && major && due_after_concurrent) {
        due_after_concurrent = false;
        gct_snapshot_ask();
    } else if (phase == MONO_GC_EVENT_PRE_START_WORLD) {
        finish_pause();
    }
}

bool gct_mono_takes_snapshots(void)
{
    return own_handle != NULL;
}

bool gct_mono_snapshot_is_wanted(void)
{
    return gct_mono_takes_snapshots() && !atomic_load(&has_taken_last) && gct_snapshot_wanted();
}

void gct_mono_take_wanted_snapshot(void)
{
    GCT_OWN_WORK;
    collecting_for_snapshot = true;
    /* Try twice, because the first call may only finish a concurrent collection. */
    for (int tries = 0; tries < 2 && gct_mono_snapshot_is_wanted(); tries++)
        gct_mono_collect_for(GCT_PAUSE_FOR_SNAPSHOT);
    collecting_for_snapshot = false;
}

void gct_mono_take_last_snapshot(void)
{
    atomic_store(&next_is_last, true);
    /* For a signal the recorder has asked already, unless it has just got a snapshot for it. */
    if (!gct_is_ending())
        gct_snapshot_ask();
    gct_mono_take_wanted_snapshot();
    atomic_store(&has_taken_last, true);
}

/* SGen counts the whole nursery as used, and the rest of the heap is still nearly empty. */
static void on_initialized(MonoProfiler *profiler)
{
    (void)profiler;
    atomic_store(&nursery_bytes, (uint64_t)mono_gc_get_used_size());
}

void gct_mono_watch_snapshots(void)
{
    own_handle = mono_profiler_create(NULL);
    mono_profiler_set_gc_event_callback(own_handle, on_phase);
    mono_profiler_set_runtime_initialized_callback(own_handle, on_initialized);
}
