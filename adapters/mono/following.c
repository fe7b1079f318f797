/* Gives the recorder a weak handle for each sample, and has the samples checked at the end of each
 * pause, while the world is still stopped. SGen creates, reads and frees the handles without a
 * lock.
 *
 * Garbage that has a finalizer survives one more collection, and SGen may run only one major
 * collection in a whole run. So a handle normally counts its object as dead once it is unreachable.
 * Only while the finalizers fall behind do new handles track resurrection, so that the objects
 * which pile up in the queue count as alive. A young object has a second handle that always does,
 * which shows whether the collection that found it dead had to promote it for a finalizer.
 *
 * Unloading a domain frees the handles of its objects, living or dead, without any event, and Mono
 * then gives their numbers to the program. So the recorder knows a sample by its *watch*, which
 * holds the handle and remembers the domain. */
#include "following.h"

#include "../common/own_work.h"
#include "bridge.h"
#include "clock.h"
#include "finalizer_thread.h"
#include "module.h"
#include "overflow.h"
#include "stale_addresses.h"
#include "type_references.h"

#include <gctrail/follow.h>

#include <mono/metadata/mono-gc.h>
#include <stdatomic.h>

/* This is more than the recorder holds at once. Only the watches in use take memory. */
#define MAX_WATCHES 65536U

/* In one pause we visit at most this many watches. */
#define VISITS_PER_PAUSE 2048U

/* Each pause allows us to read the references of so many objects. Unused readings are saved up. */
#define READINGS_PER_PAUSE 96U
#define MAX_SAVED_READINGS 2048U

/* The finalizers have fallen behind if some were waiting at the start of every pause for this long,
 * or if one has been running for a good part of that. A busy machine causes shorter delays. */
#define BACKLOG_NS (GCT_MONO_SECOND_NS / 2)
#define SLOW_FINALIZER_NS (GCT_MONO_SECOND_NS / 8)

struct watch {
    MonoDomain *_Atomic domain; /* NULL if the watch is free */
    _Atomic uint32_t handle;    /* 0 until the watch is ready, and once Mono has freed the handle */
    _Atomic uint32_t tracking_handle; /* the second handle, or 0 once the object is old */
    uint32_t readings;                /* how often the object's references have been due */
    uint64_t next_reading;            /* the number of the check at which they are due again */
    struct gct_mono_layout *layout;   /* NULL if there is nothing to read */
};

static bool is_following;
static struct watch watches[MAX_WATCHES];
static _Atomic uint32_t watches_touched;
static _Atomic uint32_t first_free;      /* only a hint */
static _Atomic int64_t waiting_since_ns; /* 0 if no finalizer was waiting at the last pause */
static _Atomic bool has_long_queue;

static __thread bool handle_is_ours __attribute__((tls_model("initial-exec")));
static __thread MonoDomain *unloading __attribute__((tls_model("initial-exec")));

/* The collector's lock guards these. */
static enum { NOTHING, NURSERY, WHOLE_HEAP } collected; /* in this pause */
static uint64_t checks;
static uint32_t next_visit;
static uint32_t readings_left = MAX_SAVED_READINGS;
/* After an unload, garbage may refer to freed objects until a full collection has removed it. */
static bool references_may_dangle;

bool gct_mono_handle_is_ours(void)
{
    return handle_is_ours;
}

static struct watch *claim_watch(MonoDomain *domain)
{
    uint32_t start = atomic_load(&first_free);
    for (uint32_t i = 0; i < MAX_WATCHES; i++) {
        uint32_t index = (start + i) % MAX_WATCHES;
        MonoDomain *none = NULL;
        if (atomic_load(&watches[index].domain) ||
            !atomic_compare_exchange_strong(&watches[index].domain, &none, domain))
            continue;
        atomic_compare_exchange_strong(&first_free, &start, index + 1);
        uint32_t touched = atomic_load(&watches_touched);
        while (touched <= index &&
               !atomic_compare_exchange_weak(&watches_touched, &touched, index + 1))
            continue;
        return &watches[index];
    }
    return NULL;
}

static uintptr_t watch_object(const void *address)
{
    MonoObject *object = (MonoObject *)address;
    if (!gct_mono_stack_has_room())
        return 0;
    struct watch *watch = claim_watch(mono_vtable_domain(object->vtable));
    if (!watch)
        return 0;
    watch->readings = 0;
    watch->next_reading = 0;
    watch->layout = gct_mono_layout_of(object->vtable);
    bool has_backlog =
        atomic_load(&has_long_queue) || gct_mono_finalizer_duration_ns() >= SLOW_FINALIZER_NS;
    handle_is_ours = true;
    atomic_store(&watch->tracking_handle, mono_gchandle_new_weakref(object, true));
    atomic_store(&watch->handle, mono_gchandle_new_weakref(object, has_backlog));
    handle_is_ours = false;
    return (uintptr_t)watch;
}

static MonoObject *target_of(const _Atomic uint32_t *place)
{
    uint32_t handle = atomic_load(place);
    return handle != 0 ? mono_gchandle_get_target(handle) : NULL;
}

static void free_handle(_Atomic uint32_t *place)
{
    uint32_t handle = atomic_exchange(place, 0);
    if (handle != 0) {
        handle_is_ours = true;
        mono_gchandle_free(handle);
        handle_is_ours = false;
    }
}

static const void *locate(uintptr_t address, int *generation)
{
    struct watch *watch = (struct watch *)address;
    MonoObject *object = target_of(&watch->handle);
    MonoObject *kept = object ? object : target_of(&watch->tracking_handle);
    if (kept)
        *generation = mono_gc_get_generation(kept);
    if (*generation > 0)
        free_handle(&watch->tracking_handle);
    if (*generation > 0 && !object)
        *generation = GCT_PROMOTED_FOR_FINALIZER;
    return object;
}

static void release(uintptr_t address)
{
    struct watch *watch = (struct watch *)address;
    free_handle(&watch->handle);
    free_handle(&watch->tracking_handle);
    atomic_store(&watch->domain, NULL);
    uint32_t index = (uint32_t)(watch - watches);
    if (index < atomic_load(&first_free))
        atomic_store(&first_free, index);
}

/* This runs in the pause in which Mono has freed the handles, so the program has had no chance to
 * take their numbers. */
static void forget_domain(MonoDomain *domain)
{
    uint32_t count = atomic_load(&watches_touched);
    for (uint32_t i = 0; i < count; i++)
        if (atomic_load(&watches[i].domain) == domain) {
            atomic_store(&watches[i].handle, 0);
            atomic_store(&watches[i].tracking_handle, 0);
        }
    gct_mono_forget_layouts(domain);
    references_may_dangle = true;
}

/* A program fills in fields after an object's birth, so a survivor is read again, at intervals that
 * grow fourfold. */
static void read_references(void)
{
    uint32_t count = atomic_load(&watches_touched);
    if (readings_left + READINGS_PER_PAUSE <= MAX_SAVED_READINGS)
        readings_left += READINGS_PER_PAUSE;
    for (uint32_t i = 0; i < count && i < VISITS_PER_PAUSE && readings_left > 0; i++) {
        next_visit = next_visit + 1 < count ? next_visit + 1 : 0;
        struct watch *watch = &watches[next_visit];
        if (atomic_load(&watch->handle) == 0 || !watch->layout || watch->next_reading > checks)
            continue;
        watch->next_reading = checks + (UINT64_C(1) << 2 * watch->readings++);
        if (!gct_mono_is_worth_reading(watch->layout))
            continue;
        MonoObject *object = target_of(&watch->handle);
        if (object)
            gct_mono_log_references(object, watch->layout);
        readings_left--;
    }
}

/* This is not inlined, so that its frame is among those that the caller erases. */
static __attribute__((noinline)) void check_samples(bool full)
{
    GCT_OWN_WORK;
    checks++;
    gct_check_samples(full);
    if (!references_may_dangle && gct_wants(GCT_LEVEL_SAMPLED))
        read_references();
}

static void finish_pause(void)
{
    if (collected == WHOLE_HEAP)
        references_may_dangle = false;
    if (unloading)
        forget_domain(unloading);
    /* If a check is left out, a later one finds the deaths. */
    if (collected != NOTHING && gct_mono_stack_has_room() && !gct_mono_bridge_is_busy()) {
        check_samples(collected == WHOLE_HEAP);
        gct_mono_erase_stale_addresses();
    }
    collected = NOTHING;
}

/* Each call of Mono's API saves some of the stack in a buffer of the thread. The first call may
 * have to enlarge that buffer, and a stopped thread may hold the lock of malloc. */
static void prepare_pause(void)
{
    if (!gct_mono_stack_has_room())
        return;
    mono_gchandle_get_target(0);
    int64_t since_ns = 0;
    if (mono_gc_pending_finalizers())
        since_ns =
            atomic_load(&waiting_since_ns) ? atomic_load(&waiting_since_ns) : gct_mono_now_ns();
    atomic_store(&waiting_since_ns, since_ns);
    atomic_store(&has_long_queue, since_ns != 0 && gct_mono_now_ns() - since_ns >= BACKLOG_NS);
}

void gct_mono_following_note_phase(MonoProfilerGCEvent phase, bool major)
{
    if (!is_following)
        return;
    /* We note the start of every major collection, because a serial one can follow a concurrent one
     * in the same pause, and then proves more than that did. */
    if (phase == MONO_GC_EVENT_START && major)
        gct_note_concurrent_marking();
    else if (phase == MONO_GC_EVENT_END && collected != WHOLE_HEAP)
        collected = major ? WHOLE_HEAP : NURSERY;
    else if (phase == MONO_GC_EVENT_PRE_START_WORLD)
        finish_pause();
    else if (phase == MONO_GC_EVENT_PRE_STOP_WORLD)
        prepare_pause();
}

void gct_mono_following_note_unloading(MonoDomain *domain)
{
    unloading = domain;
}

/* Finishes the pause ahead of the snapshot. The usual call then finds nothing left to check. */
static void on_phase_before_snapshot(MonoProfiler *profiler, MonoProfilerGCEvent phase,
                                     uint32_t generation, mono_bool mode)
{
    (void)profiler, (void)generation, (void)mode;
    if (phase == MONO_GC_EVENT_PRE_START_WORLD)
        finish_pause();
}

bool gct_mono_follow_samples(const struct gct_config *config)
{
    /* Reading a weak handle of mono-boehm takes libgc's lock, which the collecting thread holds. */
    is_following = !gct_mono_uses_boehm() && gct_mono_can_avoid_bridge();
    if (!is_following)
        return false;
    gct_mono_limit_references(config->limit);
    gct_set_sample_follower(
        &(struct gct_sample_follower){.watch = watch_object, .locate = locate, .release = release});
    /* Each profiler handle slows every allocation, so we create this one only if it is needed. */
    if (config->heap != GCT_HEAP_OFF)
        mono_profiler_set_gc_event_callback(mono_profiler_create(NULL), on_phase_before_snapshot);
    return true;
}
