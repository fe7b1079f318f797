#include "record/rings.h"

#include "record/os.h"

static const size_t capacities[GCT_RINGS_PER_THREAD] = {GCT_MAIN_RING_WORDS, GCT_SIGNAL_RING_WORDS};

#define AREA_BYTES                                          \
    (GCT_RINGS_PER_THREAD * sizeof(struct gct_ring_state) + \
     (GCT_MAIN_RING_WORDS + GCT_SIGNAL_RING_WORDS) * sizeof(uint64_t))

struct gct_thread_rings *gct_rings_claim(struct gct_ring_pool *pool, uint32_t thread)
{
    for (size_t index = atomic_load(&pool->count); index-- > 0;) {
        struct gct_thread_rings *rings = &pool->threads[index];
        uint32_t owner = 0;
        if (atomic_load(&rings->owner) == 0 &&
            atomic_compare_exchange_strong(&rings->owner, &owner, thread))
            return rings;
    }
    return NULL;
}

void gct_ring_set_cursor(struct gct_ring *ring, uint64_t drains)
{
    struct gct_cursor cursor = {drains, ring->view.position, ring->view.mark, {0}, 0};
    cursor.checksum = gct_cursor_checksum(&cursor);
    cursor.drains = GCT_CURSOR_UNUSED;

    /* A kill may land between any two stores, so the slot is unused until the last. The fences
     * keep the compiler to this order; the kernel sees every store of a dead process. */
    struct gct_cursor *slot = &ring->state->cursors[ring->next_cursor];
    __atomic_store_n(&slot->drains, GCT_CURSOR_UNUSED, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    *slot = cursor;
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&slot->drains, drains, __ATOMIC_RELAXED);
    ring->next_cursor ^= 1;
}

static int add_rings(struct gct_ring_pool *pool, struct gct_trace_file *file)
{
    void *area = NULL;
    int error = gct_file_check_descriptor(file);
    if (!error)
        error = gct_file_add_rings(file, AREA_BYTES, &area);
    if (error)
        return error;

    struct gct_ring_state *states = area;
    uint64_t *words = (uint64_t *)(states + GCT_RINGS_PER_THREAD);
    size_t index = atomic_load(&pool->count);
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; words += capacities[role++]) {
        struct gct_ring *ring = &pool->threads[index].rings[role];
        ring->state = &states[role];
        ring->words = words;
        ring->capacity = capacities[role];
        ring->view = (struct gct_ring_view){.words = words, .capacity = ring->capacity};
        ring->state->head.pointer = words;
        ring->state->base = (uintptr_t)words;
        ring->state->capacity = ring->capacity;
        ring->state->cursors[1].drains = GCT_CURSOR_UNUSED;
        gct_ring_set_cursor(ring, 0);
    }
    /* Only now that a reader would find them may a thread commit events to them. */
    error = gct_file_commit(file);
    if (!error)
        atomic_store(&pool->count, index + 1);
    return error;
}

static bool take_back(struct gct_thread_rings *rings)
{
    uint32_t owner = atomic_load(&rings->owner);
    if (owner == 0 || !gct_thread_has_ended(owner))
        return false;
    /* Acquire, matched by the old owner's commits: the next owner goes on where that one stopped.
     * The rings need not be empty, since each mark names its thread. */
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; role++)
        (void)__atomic_load_n(&rings->rings[role].state->head.pointer, __ATOMIC_ACQUIRE);
    atomic_store(&rings->owner, 0);
    return true;
}

int gct_rings_supply(struct gct_ring_pool *pool, struct gct_trace_file *file, size_t wanted)
{
    size_t count = atomic_load(&pool->count);
    size_t free_count = 0;
    for (size_t index = 0; index < count; index++)
        free_count += atomic_load(&pool->threads[index].owner) == 0;
    /* From the end: the oldest threads are the likeliest to be still alive. */
    for (size_t index = count; free_count < wanted && index-- > 0;)
        free_count += take_back(&pool->threads[index]);

    int error = 0;
    for (; !error && free_count < wanted && count < GCT_MAX_THREADS; free_count++, count++)
        error = add_rings(pool, file);
    return error;
}
