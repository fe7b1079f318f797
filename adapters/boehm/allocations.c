/* Replaces libgc's functions that allocate and free. A stub reaches each on_NAME function by a
 * jump, so the function's return address is in the code that called libgc. */
#include "allocations.h"

#include "../common/own_work.h"
#include "batch_trimming.h"
#include "code_ids.h"
#include "collection_requests.h"
#include "following.h"
#include "languages/current.h"
#include "large_objects.h"
#include "object_info.h"
#include "rare_allocations.h"
#include "state.h"
#include "threads.h"
#include "typed_arrays.h"

#include <gctrail/snapshot.h>

#include <errno.h>

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))

static bool records_every_object; /* false if only sampled allocations are recorded */
static bool takes_all_stacks;
static bool keeps_object_info;
static _Atomic bool has_allocated;

INLINE void before_libgc(void)
{
    if (__builtin_expect(keeps_object_info, 0)) {
        gct_boehm_collect_if_requested();
        gct_boehm_is_allocating = true;
    }
}

/* The first allocation initialises libgc if the program has not called GC_init. In many builds of
 * libgc, that internal call does not pass through our stub. */
OUT_OF_LINE void after_first_allocation(void)
{
    int saved = errno;
    if (!atomic_exchange(&has_allocated, true))
        gct_boehm_allow_background_collections();
    errno = saved;
}

INLINE void after_libgc(void)
{
    if (__builtin_expect(keeps_object_info, 0)) {
        gct_boehm_is_allocating = false;
        if (!atomic_load_explicit(&has_allocated, memory_order_relaxed))
            after_first_allocation();
    }
}

/* Returns true, and counts the bytes towards the next sample, if this allocation needs no event.
 * This is the fast path of gct_sample, repeated here so that the common case calls no function. */
INLINE bool skips_recording(size_t size)
{
    if (records_every_object || size >= gct_lane.bytes_before_sample || size >= GCT_SAMPLE_BYTES)
        return false;
    gct_lane.bytes_before_sample -= size;
    return true;
}

INLINE bool skips_single(size_t size)
{
    return skips_recording(size << gct_boehm_density());
}

/* Snapshots are paced by the weights that gct_sample returns, so those must then be true. */
INLINE void adapt_density(uint64_t weight, bool is_batch)
{
    if (!records_every_object && gct_current_language->current_place)
        gct_boehm_adapt_density(weight, is_batch);
}

INLINE const void *vtable_of(uint32_t type)
{
    return (const void *)(uintptr_t)type;
}

OUT_OF_LINE void store_info(void *object, size_t size, uint32_t type)
{
    GCT_OWN_WORK;
    /* GC_base returns NULL if the memory came from the program's out-of-memory handler. */
    const void *slot = LIBGC(base)(object);
    if (slot)
        gct_boehm_put_info(slot, object, size, type);
    gct_snapshot_count_allocation(size);
}

INLINE void note_allocation(void *object, size_t size, uint32_t type, uint32_t type_in_snapshots)
{
    /* Store the info before logging the allocation. Otherwise a snapshot between the two would take
     * the object for one of libgc's own. */
    if (__builtin_expect(keeps_object_info, 0))
        store_info(object, size, type_in_snapshots);
    gct_emit_alloc(object, vtable_of(type), size);
}

OUT_OF_LINE void note_sample(void *object, size_t size, unsigned kind, uintptr_t caller,
                             uint64_t weight)
{
    GCT_OWN_WORK;
    gct_boehm_check_thread_name();
    struct gct_boehm_origin origin = gct_boehm_current_origin(caller, kind);
    note_allocation(object, size, origin.type, origin.type);
    gct_emit_alloc_sample(object, vtable_of(origin.type), size, weight, origin.stack);
    if (weight != 0)
        gct_boehm_follow(object, vtable_of(origin.type), size, weight, origin.stack);
}

/* A site costs a walk of the stack, which is wasted if only a snapshot will see the object, and
 * will give it the language's type instead. */
INLINE bool needs_own_site(size_t size)
{
    return size >= gct_current_language->named_below_bytes || gct_wants(GCT_LEVEL_OBJECTS);
}

/* Records a new object, and returns it. */
static void *note_object(void *object, size_t size, unsigned kind, uintptr_t caller)
{
    after_libgc();
    if (!object)
        return NULL;
    unsigned density = gct_boehm_density();
    uint64_t weight = gct_sample(size << density) >> density;
    if (weight != 0 || takes_all_stacks) {
        adapt_density(weight, false);
        note_sample(object, size, kind, caller, weight);
        gct_boehm_erase_dead_frames();
    } else if (records_every_object || !gct_wants(GCT_LEVEL_GC)) {
        /* Once the recording has ended, this is what makes us stop watching. */
        uint32_t type = needs_own_site(size) ? gct_boehm_current_type(caller, kind)
                                             : gct_boehm_callers_type(caller, kind);
        note_allocation(object, size, type, type);
    }
    return object;
}

/* Defines on_NAME for an allocator. The slow path is a separate function, so that in the common
 * case on_NAME needs no stack frame and ends in a jump to libgc. */
#define ALLOCATOR(name, result, parameters, arguments, size, kind)                        \
    OUT_OF_LINE result watch_##name(GCT_UNPACK parameters, uintptr_t caller)              \
    {                                                                                     \
        before_libgc();                                                                   \
        void *object = gct_boehm_call_##name arguments;                                   \
        return note_object(object, (size), (unsigned)(kind), caller);                     \
    }                                                                                     \
    static result on_##name parameters                                                    \
    {                                                                                     \
        return skips_single(size) ? gct_boehm_call_##name arguments                       \
                                  : watch_##name(GCT_UNPACK arguments, GCT_BOEHM_CALLER); \
    }
GCT_BOEHM_USUAL_ALLOCATORS(ALLOCATOR)

static void *on_calloc_do_explicitly_typed(const struct GC_calloc_typed_descr_s *layout,
                                           size_t layout_size)
{
    size_t size = gct_boehm_typed_array_bytes(layout, layout_size);
    before_libgc();
    void *object = LIBGC(calloc_do_explicitly_typed)(layout, layout_size);
    if (size == 0 && LIBGC(base)(object))
        size = LIBGC(size)(object);
    return note_object(object, size, GCT_KIND_TYPED, GCT_BOEHM_CALLER);
}

static int on_posix_memalign(void **object, size_t alignment, size_t size)
{
    before_libgc();
    int error = gct_boehm_call_posix_memalign(object, alignment, size);
    note_object(error ? NULL : *object, size, GCT_KIND_NORMAL, GCT_BOEHM_CALLER);
    return error;
}

/* Logs every object of a batch, which is a list of free objects from GC_malloc_many. The code that
 * asks for lists allocates from them in proportion, so its type is right for counting allocations.
 * But any one object may go to other code, and those that survive are no fair sample. So snapshots
 * give the objects only the site that they all share, which is the caller of libgc. */
static void note_each_object(void *list, size_t size, unsigned kind, uintptr_t caller,
                             uint32_t type)
{
    uint32_t shared_type = keeps_object_info ? gct_boehm_callers_type(caller, kind) : 0;
    for (void *object = list; records_every_object && object; object = GC_NEXT(object))
        note_allocation(object, size, type, shared_type);
}

/* Measuring every list would add a tenth to the cost of using it. So each is sampled as if it
 * filled a block, and only a sampled list is measured, to scale the sample's weight.
 *
 * The head of the list is followed for all of it. That object goes to the code that asked for the
 * list, so it is the only one whose fate belongs to this stack. */
OUT_OF_LINE void sample_batch(void *list, size_t size, unsigned kind, uintptr_t caller,
                              uint64_t block_weight)
{
    GCT_OWN_WORK;
    gct_boehm_check_thread_name();
    struct gct_boehm_origin origin = gct_boehm_current_origin(caller, kind);
    const void *vtable = vtable_of(origin.type);
    size_t length = 0;
    for (void *object = list; object; object = GC_NEXT(object))
        length++;
    uint64_t weight = block_weight / GCT_BOEHM_BLOCK_BYTES * length * size;
    if (gct_language_has_stacks())
        gct_boehm_trim_batch(list, length, size, kind % GCT_KIND_BATCHED);
    note_each_object(list, size, kind, caller, origin.type);
    for (void *object = list; takes_all_stacks && object; object = GC_NEXT(object))
        gct_emit_alloc_sample(object, vtable, size, size, origin.stack);
    if (!takes_all_stacks)
        gct_emit_alloc_sample(list, vtable, size, weight, origin.stack);
    gct_boehm_follow(list, vtable, size, weight, origin.stack);
}

static void note_batch(void *list, size_t size, unsigned kind, uintptr_t caller, bool is_picked)
{
    after_libgc();
    if (!list)
        return;
    kind |= GCT_KIND_BATCHED;
    uint64_t block_weight = is_picked ? GCT_BOEHM_BLOCK_BYTES : gct_sample(GCT_BOEHM_BLOCK_BYTES);
    if (block_weight != 0) {
        adapt_density(block_weight, true);
        sample_batch(list, size, kind, caller, block_weight);
        gct_boehm_erase_dead_frames();
    } else {
        bool needs_type = gct_wants(GCT_LEVEL_OBJECTS) || !gct_wants(GCT_LEVEL_GC);
        note_each_object(list, size, kind, caller,
                         needs_type ? gct_boehm_current_type(caller, kind) : 0);
    }
}

/* libgc promises no particular length of a list. If a language's runtime gets lists of one object,
 * every object has its true stack. That makes it many times slower. */
static bool splits_batches(int kind)
{
    return takes_all_stacks && gct_language_has_stacks() &&
           (kind == GCT_KIND_NORMAL || kind == GCT_KIND_ATOMIC);
}

static void *allocate_list_of_one(size_t size, int kind, uintptr_t caller)
{
    before_libgc();
    void *object = LIBGC(generic_malloc)(size, kind);
    if (object)
        GC_NEXT(object) = NULL;
    return note_object(object, size, (unsigned)kind | GCT_KIND_BATCHED | GCT_KIND_ALONE, caller);
}

INLINE bool picks_batch(void)
{
    return gct_current_language->current_place && !takes_all_stacks &&
           gct_wants(GCT_LEVEL_SAMPLED) &&
           gct_boehm_picks_batch(gct_current_language->current_place());
}

static void *on_malloc_many(size_t size)
{
    bool is_picked = picks_batch();
    if (!is_picked && skips_recording(GCT_BOEHM_BLOCK_BYTES))
        return LIBGC(malloc_many)(size);
    if (splits_batches(GCT_KIND_NORMAL))
        return allocate_list_of_one(size, GCT_KIND_NORMAL, GCT_BOEHM_CALLER);
    before_libgc();
    void *list = LIBGC(malloc_many)(size);
    note_batch(list, size, GCT_KIND_NORMAL, GCT_BOEHM_CALLER, is_picked);
    return list;
}

static void on_generic_malloc_many(size_t size, int kind, void **list)
{
    bool is_picked = picks_batch();
    if (!is_picked && skips_recording(GCT_BOEHM_BLOCK_BYTES)) {
        LIBGC(generic_malloc_many)(size, kind, list);
    } else if (splits_batches(kind)) {
        *list = allocate_list_of_one(size, kind, GCT_BOEHM_CALLER);
    } else {
        before_libgc();
        LIBGC(generic_malloc_many)(size, kind, list);
        note_batch(*list, size, (unsigned)kind, GCT_BOEHM_CALLER, is_picked);
    }
}

/* An object that is about to be freed or resized. */
struct old_object {
    void *slot; /* NULL if the pointer is not to one of libgc's objects */
    size_t size;
    unsigned kind;
    union gct_boehm_object_info info;
};

static struct old_object describe(void *object)
{
    struct old_object old = {object ? LIBGC(base)(object) : NULL, 0, GCT_KIND_NORMAL, {.bits = 0}};
    if (old.slot) {
        old.kind = (unsigned)LIBGC(get_kind_and_size)(old.slot, &old.size);
        old.info = gct_boehm_info_of(old.slot);
    }
    return old;
}

static void note_free(const struct old_object *old)
{
    if (old->slot)
        gct_emit_empty(old->slot, old->size);
    gct_boehm_drop_info(old->slot, old->info);
}

/* The free is logged before libgc is called, because another thread may get the slot at once. */
#define FREE(name)                                           \
    static void on_##name(void *object)                      \
    {                                                        \
        if (records_every_object) {                          \
            struct old_object old = describe(object);        \
            note_free(&old);                                 \
        }                                                    \
        gct_boehm_end_sample(gct_boehm_find_sample(object)); \
        LIBGC(name)(object);                                 \
    }
FREE(free)
FREE(debug_free)

/* A reallocation is recorded as a free and an allocation, even if the object stays in place. A
 * sample ends only once libgc has returned. The call may fail, and a collection that it starts must
 * find the old object alive, since the new one is not followed yet. */
#define REALLOCATOR(name, result, parameters, arguments, ...)          \
    static result on_##name parameters                                 \
    {                                                                  \
        uintptr_t sample = gct_boehm_find_sample(object);              \
        if (sample == 0 && skips_single(size))                         \
            return gct_boehm_call_##name arguments;                    \
        struct old_object old = describe(object);                      \
        before_libgc();                                                \
        void *resized = gct_boehm_call_##name arguments;               \
        if (resized || size == 0) {                                    \
            note_free(&old);                                           \
            gct_boehm_end_sample(sample);                              \
        }                                                              \
        return note_object(resized, size, old.kind, GCT_BOEHM_CALLER); \
    }
GCT_BOEHM_REALLOCATORS(REALLOCATOR)

void gct_boehm_watch_allocations(gct_boehm_function *targets, const struct gct_config *config)
{
    keeps_object_info = config->heap != GCT_HEAP_OFF;
    takes_all_stacks = config->stacks == GCT_STACKS_ALL && config->level >= GCT_LEVEL_SAMPLED;
    records_every_object =
        keeps_object_info || takes_all_stacks || config->level == GCT_LEVEL_OBJECTS;
    if (keeps_object_info)
        gct_boehm_prepare_object_info();
    if (config->level >= GCT_LEVEL_SAMPLED)
        gct_boehm_start_following();
    GCT_BOEHM_ALLOCATORS(GCT_BOEHM_REPLACE)
    GCT_BOEHM_REPLACE(valloc)
    GCT_BOEHM_REPLACE(pvalloc)
    GCT_BOEHM_REPLACE(wcsdup)
    GCT_BOEHM_REPLACE(debug_wcsdup)
    GCT_BOEHM_REPLACE(calloc_do_explicitly_typed)
    gct_boehm_watch_typed_arrays(targets);
    if (config->level == GCT_LEVEL_OBJECTS) {
        gct_emit_promise("alloc");
        gct_emit_promise("copy"); /* this holds because libgc never moves an object */
    }
}
