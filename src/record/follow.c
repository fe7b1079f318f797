/* The functions of <gctrail/follow.h> other than the check. They are lock-free. */
#include "record/follow.h"

#include "base/random.h"

#include <errno.h>

/* This many new samples are admitted as they are, which is 512 MiB of allocation without a
 * collection. After that the least weight doubles at each step, so the slots last for 8 TiB. */
#define FREELY_ADMITTED (GCT_MAX_NEW_SAMPLES / 2)
#define ADMISSION_STEP 512U

void gct_set_sample_follower(const struct gct_sample_follower *follower)
{
    if (!follower || !follower->locate || atomic_load(&gct_system_calls_are_filtered))
        return;
    int saved = errno;
    struct gct_sample_pool *pool = atomic_load(&gct_sample_pool);
    if (!pool)
        pool = gct_map_memory(sizeof *pool, true);
    if (pool) {
        pool->follower = *follower;
        atomic_store(&gct_sample_pool, pool);
    } else {
        gct_say("not following samples: %s", gct_errno_text(errno));
    }
    errno = saved;
}

/* Returns the least weight that a sample must have, or be given, to be followed. */
static uint64_t admission_threshold(bool is_unsampled, uint32_t new_count)
{
    if (new_count < FREELY_ADMITTED)
        return is_unsampled ? GCT_SAMPLE_BYTES : 0;
    return (uint64_t)GCT_SAMPLE_BYTES << (1 + (new_count - FREELY_ADMITTED) / ADMISSION_STEP);
}

/* Samples the samples in the way that sample.c samples allocations. The clock is divided into
 * windows of `threshold` bytes, and one random byte of each stands for the window. Returns the
 * weight of the chosen bytes among the `weight` bytes from `born` on. */
static uint64_t admitted_weight(uint64_t seed, uint64_t born, uint64_t weight, uint64_t threshold)
{
    if (weight >= threshold)
        return weight;
    uint64_t admitted = 0;
    for (uint64_t window = born / threshold; window <= born / threshold + 1; window++) {
        uint64_t chosen = window * threshold + gct_random_at(seed + threshold, window) % threshold;
        if (chosen - born < weight)
            admitted += threshold;
    }
    return admitted;
}

void(gct_follow_sample)(const void *object, const void *vtable, uint64_t size, uint64_t weight,
                        uint64_t stack)
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_SAMPLED);
    struct gct_sample_pool *pool = atomic_load(&gct_sample_pool);
    if (!recorder || !pool || weight == 0)
        return;
    struct gct_following *following = &recorder->session.following;
    uint64_t born = atomic_fetch_add(&following->clock, weight);
    /* Under stacks=all, a weight other than the size shows that the caller has sampled already. */
    bool is_unsampled = recorder->settings.stacks == GCT_STACKS_ALL && weight == size;
    uint64_t offered = weight;
    weight = admitted_weight(recorder->origin_ns, born, weight,
                             admission_threshold(is_unsampled, atomic_load(&pool->new_count)));
    struct gct_sample_slot *slot = weight != 0 ? gct_pool_claim(pool) : NULL;
    if (slot) {
        slot->state = (struct gct_sample_state){.vtable = (uintptr_t)vtable,
                                                .size = size,
                                                .weight = weight,
                                                .stack = stack,
                                                .born = born};
        slot->has_changed = true;
        slot->is_proven = false;
        slot->recording = gct_recording_number(pool, following);
        slot->handle = pool->follower.watch ? pool->follower.watch(object) : (uintptr_t)object;
    }
    /* The remaining calls come last, so that they have no address of the object to save on the
     * stack, where a conservative collector could find it later. The birth is logged before the
     * sample is published, and so before any check can mention it. */
    if (weight != 0 || !is_unsampled)
        gct_emit_sample_birth(born, size, offered, weight);
    if (slot && slot->handle != 0) {
        gct_pool_publish(pool, slot);
    } else if (slot) {
        gct_pool_free(pool, slot);
        atomic_fetch_sub(&pool->new_count, 1);
    }
    atomic_store(&following->clock_ns, gct_now_ns(recorder));
}

void gct_retype_new_samples(const void *(*type_of)(uintptr_t handle, const void *vtable,
                                                   uint64_t size))
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_GC);
    struct gct_sample_pool *pool = atomic_load(&gct_sample_pool);
    if (!recorder || !pool)
        return;
    uint32_t recording = gct_recording_number(pool, &recorder->session.following);
    /* Other threads only add to the top of the intake, so the slots below it stay as they are. */
    const struct gct_sample_list intake = {.first = atomic_load(&pool->intake)};
    GCT_FOR_EACH_SAMPLE (slot, pool, intake) {
        struct gct_sample_state *state = &slot->state;
        if (slot->recording == recording)
            state->vtable = (uintptr_t)type_of(slot->handle, (const void *)(uintptr_t)state->vtable,
                                               state->size);
    }
}

void gct_note_concurrent_marking(void)
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_GC);
    if (!recorder)
        return;
    struct gct_following *following = &recorder->session.following;
    atomic_store(&following->marking_clock, atomic_load(&following->clock));
    atomic_store(&following->is_marking, true);
}

double gct_unproven_survivors(uint64_t *bytes)
{
    struct gct_recorder *recorder = gct_recorder_at_level(GCT_LEVEL_GC);
    uint64_t unproven = 0;
    uint64_t live = 0;
    if (recorder) {
        const struct gct_following *following = &recorder->session.following;
        unproven = atomic_load(atomic_load(&following->is_checked) ? &following->unproven_bytes
                                                                   : &following->clock);
        live = atomic_load(&following->live_bytes);
    }
    if (bytes)
        *bytes = unproven;
    /* A check may come between the two loads, so the part can exceed the whole. */
    return unproven == 0 ? 0 : (double)unproven / (double)(live > unproven ? live : unproven);
}
