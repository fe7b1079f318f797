/* Follows sampled allocations until they die, which is what `gctrail leaks` needs. The collector
 * says once how to find a sampled object again, hands over each sample, and has the samples checked
 * after every collection:
 *
 *     gct_set_sample_follower(&(struct gct_sample_follower){.locate = locate});
 *
 *     uint64_t weight = gct_sample(size);                     // when it allocates
 *     if (weight != 0) {
 *         gct_emit_alloc_sample(object, type, size, weight, stack);
 *         gct_follow_sample(object, type, size, weight, stack);
 *     }
 *
 *     gct_check_samples(is_full_collection);                  // when it knows what has survived
 *
 * The sum of the weights so far is the allocation clock, on which the ages of objects are measured.
 * The recorder keeps the samples in a table of fixed size. When that fills up, it drops some of
 * them at random and raises the weights of the others, so that estimates stay unbiased.
 *
 * These functions never wait for another thread of the program, so they may be called with the
 * world stopped. A forked child follows only the samples that it allocates itself. A signal handler
 * may call none of them. */
#ifndef GCTRAIL_FOLLOW_H
#define GCTRAIL_FOLLOW_H

#include <gctrail/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `locate` may give this as the generation of a young object that has died, if the collection had
 * to promote it for the sake of a finalizer. The object then counts among the survivors. */
#define GCT_PROMOTED_FOR_FINALIZER (-1)

/* How the recorder finds a sampled object again. It knows the object by a handle, which must not
 * keep the object alive. */
struct gct_sample_follower {
    /* Returns a handle for a new object, such as a weak reference, or 0 if there is none to be had.
     * gct_follow_sample calls it. If this is NULL, the handle is the object's address: at first the
     * one that it was allocated at, and then the one that `locate` returned last. */
    uintptr_t (*watch)(const void *object);

    /* Returns the object's address, or NULL if it has died. An object that waits for its finalizer
     * may count as either. If the object is in an older generation, this also sets `*generation`,
     * which is 0 before the call. gct_check_samples calls it, at most once for each handle. */
    const void *(*locate)(uintptr_t handle, int *generation);

    /* If this is not NULL, it is called once for each handle that the recorder no longer needs. */
    void (*release)(uintptr_t handle);
};

/* Sets the follower, and copies the struct. Call it once, before the functions below. */
GCT_API void gct_set_sample_follower(const struct gct_sample_follower *follower);

/* Advances the allocation clock by `weight`, and follows the object. The arguments are those of
 * its `alloc_sample` event. Under stacks=all, where an object's weight is its size, only about one
 * such object in 64 KiB is followed. */
GCT_API void gct_follow_sample(const void *object, const void *vtable, uint64_t size,
                               uint64_t weight, uint64_t stack);
#ifndef __cplusplus
#define gct_follow_sample(...) gct_follow_sample(GCT_CAST_AAVVV(__VA_ARGS__))
#endif

/* Replaces the type of each sample that no check has seen yet by the result of `type_of`. It is for
 * a runtime that stores an object's type only after allocating it. Call it before
 * gct_check_samples, and not at the same time. The `alloc_sample` event keeps the old type. */
GCT_API void gct_retype_new_samples(const void *(*type_of)(uintptr_t handle, const void *vtable,
                                                           uint64_t size));

/* Finds out which samples have survived a collection, and logs what has changed. Call it for every
 * collection, at a moment when `locate` can answer, and from one thread at a time. Pass false for
 * `full` if the collection left the older generations alone; only the samples that were last seen
 * in generation 0 are then checked.
 *
 * If the collection takes a snapshot, call this between gct_snapshot_begin and gct_snapshot_end.
 * The snapshot then says which of its objects are samples. */
GCT_API void gct_check_samples(bool full);

/* Call this when a full collection begins to mark while the program keeps running. Such a
 * collection keeps the objects that die while it runs, so its check proves only what was alive at
 * this call. */
GCT_API void gct_note_concurrent_marking(void);

/* Returns the share of the followed bytes, from 0 to 1, that have survived a partial collection but
 * no full one, and stores their number in `*bytes`. Those objects may be garbage that nothing has
 * collected yet. Until the first check, that is true of everything that has been allocated. */
GCT_API double gct_unproven_survivors(uint64_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
