/* Follows sampled allocations by their mark bits; see following.h. */
#include "following.h"

#include "followed_slots.h"
#include "languages/types.h"
#include "libgc.h"

#include <gctrail/follow.h>

#include <stdatomic.h>
#include <string.h>

/* libgc itself erases this much of the stack in its allocators, so every thread has room for it. */
#define DEAD_FRAME_BYTES 2048

static _Atomic bool is_following;

/* Whether any sample has started inside its slot, as aligned objects and those with a debug header
 * do. Until then, a free need not ask libgc for the slot. */
static _Atomic bool has_offsets;

static int generation_of_survivors; /* guarded by libgc's lock */

static uintptr_t watch(const void *object)
{
    /* GC_base returns NULL if the memory came from the program's out-of-memory handler. */
    const char *slot = LIBGC(base)((void *)(uintptr_t)object);
    if (!slot)
        return 0;
    size_t offset = (size_t)((const char *)object - slot);
    if (offset != 0 && !has_offsets)
        has_offsets = true;
    return gct_boehm_add_followed((struct gct_boehm_followed){slot, offset});
}

/* A collection frees the blocks in which it has marked nothing, and they then have no mark bits. */
static bool is_marked(const void *slot)
{
    return LIBGC(base)((void *)(uintptr_t)slot) == slot && LIBGC(is_marked)(slot);
}

static const void *locate(uintptr_t handle, int *generation)
{
    struct gct_boehm_followed followed = gct_boehm_get_followed(handle);
    if (!followed.slot || !is_marked(followed.slot))
        return NULL;
    *generation = generation_of_survivors;
    return followed.slot + followed.offset;
}

void gct_boehm_start_following(void)
{
    if (!gct_boehm_create_followed_slots())
        return;
    gct_set_sample_follower(&(struct gct_sample_follower){
        .watch = watch, .locate = locate, .release = gct_boehm_remove_followed});
    is_following = true;
}

void gct_boehm_follow(const void *object, const void *vtable, uint64_t size, uint64_t weight,
                      uint64_t stack)
{
    if (is_following)
        gct_follow_sample(object, vtable, size, weight, stack);
}

uintptr_t gct_boehm_find_sample(const void *object)
{
    if (!is_following || !object)
        return 0;
    const void *slot = has_offsets ? LIBGC(base)((void *)(uintptr_t)object) : object;
    return slot ? gct_boehm_find_followed(slot) : 0;
}

void gct_boehm_end_sample(uintptr_t handle)
{
    if (handle != 0)
        gct_boehm_remove_followed(handle);
}

static bool is_marked_and_collectable(const void *slot)
{
    return is_marked(slot) && !gct_boehm_is_uncollectable(LIBGC(get_kind_and_size)(slot, NULL));
}

bool gct_boehm_has_marked_sample(void)
{
    bool has_one = is_following && gct_boehm_any_followed(is_marked_and_collectable);
    gct_boehm_erase_dead_frames();
    return has_one;
}

/* Even a collection of one marking lets the program run again before the check. */
void gct_boehm_note_full_marking(void)
{
    if (is_following)
        gct_note_concurrent_marking();
}

static const void *name_sample(uintptr_t handle, const void *vtable, uint64_t size)
{
    struct gct_boehm_followed followed = gct_boehm_get_followed(handle);
    if (!followed.slot)
        return vtable;
    gct_language_begin_naming();
    struct gct_language_object object = gct_language_describe_object(
        followed.slot, followed.offset, (size_t)size, (uint32_t)(uintptr_t)vtable);
    object.is_sample = true;
    uint32_t type = gct_language_name_object(&object);
    return type != 0 ? (const void *)(uintptr_t)type : vtable;
}

void gct_boehm_name_new_samples(void)
{
    if (is_following && gct_wants(GCT_LEVEL_GC) && gct_language_names_objects()) {
        gct_retype_new_samples(name_sample);
        gct_boehm_erase_dead_frames();
    }
}

void gct_boehm_check_samples(bool is_full)
{
    /* In its leak-finding mode, libgc marks the unreachable objects in order to report them, and
     * later frees them where we cannot see it. */
    if (LIBGC(get_find_leak)())
        is_following = false;
    if (!is_following)
        return;
    /* In the incremental mode, a survivor keeps its mark until the next full collection. */
    generation_of_survivors = LIBGC(is_incremental_mode)() ? 1 : 0;
    gct_check_samples(is_full);
    gct_boehm_erase_dead_frames();
}

__attribute__((noinline, no_sanitize_address)) void gct_boehm_erase_dead_frames(void)
{
    char frames[DEAD_FRAME_BYTES];
    explicit_bzero(frames, sizeof frames);
}
