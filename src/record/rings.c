/* Adds pairs of rings to the pool, hands them out, and takes them back. */
#include "record/rings.h"

#include "record/os.h"

#include <sys/mman.h>
#include <unistd.h>

static const size_t capacities[GCT_RINGS_PER_THREAD] = {GCT_MAIN_RING_WORDS, GCT_SIGNAL_RING_WORDS};

/* Asking the kernel about this many threads takes about half a millisecond. */
#define MOST_THREADS_PER_SEARCH 1024U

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

void gct_ring_set_checkpoint(struct gct_ring *ring, uint64_t drains)
{
    struct gct_checkpoint checkpoint = {
        .drains = drains, .position = ring->view.position, .context = ring->view.context};
    checkpoint.checksum = gct_checkpoint_checksum(&checkpoint);
    checkpoint.drains = GCT_CHECKPOINT_UNUSED;

    /* The process may be killed between any two stores, so the slot is marked as unused until the
     * last one. The stores can be relaxed because their only reader comes after the process has
     * died, and then sees all that were made. The fences keep the compiler from reordering them. */
    struct gct_checkpoint *slot = &ring->state->checkpoints[ring->next_checkpoint];
    __atomic_store_n(&slot->drains, GCT_CHECKPOINT_UNUSED, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    *slot = checkpoint;
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&slot->drains, drains, __ATOMIC_RELAXED);
    ring->next_checkpoint ^= 1;
}

static int add_rings(struct gct_ring_pool *pool, struct gct_trace_file *file)
{
    size_t index = atomic_load(&pool->count);
    struct gct_mapped_area *area = &pool->threads[index].area;
    int error = gct_file_check_descriptor(file);
    if (!error)
        error = gct_file_add_rings(file, GCT_RINGS_BYTES, area);
    if (error)
        return error;
    atomic_store(&pool->mapped_count, index + 1);

    struct gct_ring_state *states = area->memory;
    uint64_t *words = (uint64_t *)(states + GCT_RINGS_PER_THREAD);
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; words += capacities[role++]) {
        struct gct_ring *ring = &pool->threads[index].rings[role];
        ring->state = &states[role];
        ring->words = words;
        ring->capacity = capacities[role];
        ring->view = (struct gct_ring_view){.words = words, .capacity = ring->capacity};
        ring->state->head.pointer = words;
        ring->state->base = (uintptr_t)words;
        ring->state->capacity = ring->capacity;
        ring->state->checkpoints[1].drains = GCT_CHECKPOINT_UNUSED;
        gct_ring_set_checkpoint(ring, 0);
    }
    /* Threads may use the new rings only after the commit, because only then would a reader find
     * them. */
    error = atomic_load(&pool->detached) ? GCT_RINGS_FAILED : gct_file_commit(file);
    if (!error)
        atomic_store(&pool->count, index + 1);
    return error;
}

static bool take_back(struct gct_thread_rings *rings)
{
    uint32_t owner = atomic_load(&rings->owner);
    if (owner == 0 || owner == GCT_RINGS_RELEASED || !gct_thread_has_ended(owner))
        return false;
    /* These acquires pair with the releases by which the old owner committed its records, so that
     * the next owner continues where the old one stopped. The rings need not be empty, since each
     * context record names its thread. */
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
    /* The search starts at the newest pair, because the oldest threads are the likeliest to be
     * still alive. */
    for (size_t index = count; free_count < wanted && index-- > 0;)
        free_count += take_back(&pool->threads[index]);

    int error = 0;
    for (size_t index = 0; !error && free_count < wanted && index < count; index++) {
        struct gct_thread_rings *rings = &pool->threads[index];
        if (atomic_load(&rings->owner) != GCT_RINGS_RELEASED)
            continue;
        error = gct_file_restore_area(file, &rings->area);
        if (!error)
            atomic_store(&rings->owner, 0);
        free_count++;
    }
    for (; !error && free_count < wanted && count < GCT_MAX_THREADS; free_count++, count++)
        error = add_rings(pool, file);
    return error;
}

static bool is_empty(const struct gct_thread_rings *rings)
{
    for (const struct gct_ring *ring = rings->rings; ring < rings->rings + GCT_RINGS_PER_THREAD;
         ring++) {
        /* This acquire pairs with the release by which the last owner committed its last record, so
         * that none of its records is overlooked. */
        const uint64_t *head = __atomic_load_n(&ring->state->head.pointer, __ATOMIC_ACQUIRE);
        if (head != ring->words + atomic_load(&ring->tail))
            return false;
    }
    return true;
}

static void release(struct gct_thread_rings *rings, struct gct_trace_file *file)
{
    uint32_t nobody = 0;
    if (!atomic_compare_exchange_strong(&rings->owner, &nobody, GCT_RINGS_RELEASED))
        return;
    if (is_empty(rings))
        gct_file_release_area(file, &rings->area);
    else
        atomic_store(&rings->owner, 0);
}

void gct_rings_release_unused(struct gct_ring_pool *pool, struct gct_trace_file *file)
{
    size_t count = atomic_load(&pool->count);
    for (size_t asked = 0; asked < count && asked < MOST_THREADS_PER_SEARCH; asked++)
        take_back(&pool->threads[pool->next_to_release++ % count]);

    /* One free pair is kept as a spare. A thread may claim it at any time, and then asks the drain
     * for another. */
    bool has_spare = false;
    for (size_t index = 0; index < count; index++) {
        if (atomic_load(&pool->threads[index].owner) != 0)
            continue;
        if (has_spare)
            release(&pool->threads[index], file);
        has_spare = true;
    }
}

void gct_rings_shrink_pool(struct gct_ring_pool *pool)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *unused = (char *)&pool->threads[atomic_load(&pool->mapped_count)];
    size_t kept = ((size_t)(unused - (char *)pool) + page - 1) / page * page;
    if (kept < sizeof *pool)
        munmap((char *)pool + kept, sizeof *pool - kept);
}

bool gct_rings_contain(const struct gct_ring_pool *pool, const void *address)
{
    for (size_t index = atomic_load(&pool->mapped_count); index-- > 0;)
        if ((uintptr_t)address - (uintptr_t)pool->threads[index].area.memory < GCT_RINGS_BYTES)
            return true;
    return false;
}

/* The new pages are filled in elsewhere and then moved in one step, because a thread that found
 * its head null would write its event to address 0. */
static bool detach(void *area)
{
    struct gct_ring_state *states = gct_map_memory(GCT_RINGS_BYTES, false);
    if (!states)
        return false;
    uint64_t *words = (uint64_t *)((struct gct_ring_state *)area + GCT_RINGS_PER_THREAD);
    for (size_t role = 0; role < GCT_RINGS_PER_THREAD; words += capacities[role++])
        states[role].head.pointer = words;
    return mremap(states, GCT_RINGS_BYTES, GCT_RINGS_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, area) ==
           area;
}

bool gct_rings_detach(struct gct_ring_pool *pool)
{
    atomic_store(&pool->detached, true);
    bool detached = true;
    for (size_t index = atomic_load(&pool->mapped_count); detached && index-- > 0;)
        detached = detach(pool->threads[index].area.memory);
    return detached;
}
