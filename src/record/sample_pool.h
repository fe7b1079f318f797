/* The memory of the samples that <gctrail/follow.h> follows, and the way in which they pass from
 * the threads that allocate to the checker, which is the thread inside gct_check_samples.
 *
 *     free slots --claim--> a thread --publish--> intake --take--> the checker's lists
 *         ^                                                               |
 *         +-------------------------------free----------------------------+
 *
 * A sample stays in one slot for its whole life. The free slots and the intake are lock-free stacks
 * (Treiber, 1986), so a thread that is suspended anywhere here holds back only its own slot.
 *
 * A sample is new until a check has logged it. Half of the slots are for new samples, and half for
 * the table, which is the samples that have been logged as alive.
 *
 * A process has one pool, which outlasts its recordings, because the handles in it must still be
 * released. It is mapped, so that a conservative collector does not scan it, and a slot takes
 * memory only once it has been used. */
#ifndef GCT_RECORD_SAMPLE_POOL_H
#define GCT_RECORD_SAMPLE_POOL_H

#include <gctrail/follow.h>
#include <stdatomic.h>

#define GCT_MAX_NEW_SAMPLES 16384U
#define GCT_MAX_TABLE_SAMPLES 16384U

/* The fields of a `followed_sample` event. */
struct gct_sample_state {
    uint64_t number; /* 0 while the sample is new */
    uint64_t vtable;
    uint64_t size;
    uint64_t weight;
    uint64_t stack;
    uint64_t born;
    int64_t generation;
    uint64_t died;
};

/* The fields of a `sample_check` event. */
struct gct_check_state {
    uint64_t index;
    uint64_t clock;
    uint64_t clock_ns;
    uint64_t proven;
    uint64_t changes;
};

struct gct_sample_slot {
    struct gct_sample_state state;
    uintptr_t handle;      /* 0 once it has been released */
    const void *address;   /* where the last check found the object */
    _Atomic uint16_t next; /* the index of the next slot in its stack or list, or 0 */
    bool has_changed;      /* since it was last logged */
    bool is_proven;        /* whether a full collection has shown the object to be reachable */
    uint32_t recording;    /* the number of the recording that it was allocated in */
};

/* All zeros is an empty list. */
struct gct_sample_list {
    uint16_t first;
    uint16_t last;
};

struct gct_live_bytes {
    uint64_t all;
    uint64_t unproven;
};

/* What only the checker uses. */
struct gct_sample_table {
    uint32_t recording; /* the number of the recording that the rest belongs to */
    uint64_t checks;
    uint64_t numbers;
    size_t live_count;
    size_t capacity; /* a check thins the live samples if there are more */
    /* A partial check skips `old`. It visits `young`, which has the samples of generation 0 and
     * those with a change that is still to be logged. */
    struct gct_sample_list young;
    struct gct_sample_list old;
    struct gct_live_bytes old_bytes;
    struct gct_sample_history *history; /* the session's, kept here to be freed after it */
};

struct gct_sample_pool {
    struct gct_sample_follower follower;
    _Atomic uint32_t recordings;
    _Atomic uint32_t new_count;
    _Atomic uint32_t slots_touched;
    _Atomic uint16_t intake;
    /* The low 16 bits are the top of the stack. The others count its changes, so that a thread
     * that was suspended cannot mistake a slot that has come back for one that never left. */
    _Atomic uint64_t free;
    _Atomic bool is_being_checked;
    struct gct_sample_table table;
    struct gct_sample_slot slots[1 + GCT_MAX_NEW_SAMPLES + GCT_MAX_TABLE_SAMPLES]; /* 0 is unused */
};

/* It is NULL until a follower has been set. */
extern struct gct_sample_pool *_Atomic gct_sample_pool;

/* Returns a slot for a new sample, or NULL if there are too many. It adds one to `new_count`, which
 * the caller or the checker takes off again when the sample is no longer new. */
struct gct_sample_slot *gct_pool_claim(struct gct_sample_pool *pool);
void gct_pool_publish(struct gct_sample_pool *pool, struct gct_sample_slot *slot);
void gct_pool_free(struct gct_sample_pool *pool, struct gct_sample_slot *slot);

/* Empties the intake, and returns its samples with the oldest first. */
struct gct_sample_list gct_pool_take_intake(struct gct_sample_pool *pool);

/* Call this in a forked child, while it has one thread. */
void gct_pool_after_fork(void);

static inline struct gct_sample_slot *gct_pool_slot(struct gct_sample_pool *pool, uint16_t index)
{
    return index != 0 ? &pool->slots[index] : NULL;
}

/* The links are relaxed, because a slot changes hands only through the top of a stack. They are
 * atomic at all because gct_pool_claim may read the link of a slot that it then fails to get. */
static inline struct gct_sample_slot *gct_pool_next(struct gct_sample_pool *pool,
                                                    const struct gct_sample_slot *slot)
{
    return gct_pool_slot(pool, atomic_load_explicit(&slot->next, memory_order_relaxed));
}

#define GCT_FOR_EACH_SAMPLE(slot, pool, list)                                    \
    for (struct gct_sample_slot *slot = gct_pool_slot(pool, (list).first); slot; \
         (slot) = gct_pool_next(pool, slot))

/* Removes the first sample of the list and returns it, or returns NULL. */
struct gct_sample_slot *gct_samples_pop(struct gct_sample_pool *pool, struct gct_sample_list *list);
void gct_samples_append(struct gct_sample_pool *pool, struct gct_sample_list *list,
                        struct gct_sample_slot *slot);

/* Moves all samples of `from` to the end of `list`. */
void gct_samples_move(struct gct_sample_pool *pool, struct gct_sample_list *list,
                      struct gct_sample_list *from);

#endif
