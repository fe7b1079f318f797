/* The thread that reads ahead. It fills a few batches in rotation, and the caller takes them in the
 * same order. Two semaphores count the free and the filled batches, and make their contents visible
 * to the other thread. GLib's queues would work too, but ThreadSanitizer cannot see their locks. */
#include "read/read_ahead.h"

#include <semaphore.h>
#include <stdatomic.h>

/* The batches are large enough that waking the other thread costs little, and small enough to fit
 * in a cache together. */
#define BATCHES 8U
#define BATCH_EVENTS 1024U

/* Waking the thread takes a system call, so the caller gives several batches back at once.
 * The thread refills those while the caller takes the rest. */
#define BATCHES_PER_WAKE (BATCHES / 2)

struct gct_read_ahead {
    gct_batch_filler *fill;
    void *state;
    GThread *thread;
    sem_t free_batches;
    sem_t filled_batches;
    _Atomic bool must_stop;
    uint64_t taken; /* how many batches the caller has taken; it still holds the last one */
    struct gct_batch *batches[BATCHES];
};

static void await(sem_t *batches)
{
    while (sem_wait(batches) != 0)
        continue;
}

static void *fill_batches(void *data)
{
    struct gct_read_ahead *ahead = data;
    bool has_ended = false;
    for (uint64_t filled = 0; !has_ended; filled++) {
        await(&ahead->free_batches);
        if (atomic_load(&ahead->must_stop))
            break;
        struct gct_batch *batch = ahead->batches[filled % BATCHES];
        ahead->fill(ahead->state, batch);
        has_ended = gct_batch_is_empty(batch);
        sem_post(&ahead->filled_batches);
    }
    return NULL;
}

struct gct_read_ahead *gct_read_ahead_start(gct_batch_filler *fill, void *state, bool packs_calls)
{
    struct gct_read_ahead *ahead = g_new0(struct gct_read_ahead, 1);
    ahead->fill = fill;
    ahead->state = state;
    sem_init(&ahead->free_batches, 0, BATCHES);
    sem_init(&ahead->filled_batches, 0, 0);
    for (size_t i = 0; i < BATCHES; i++)
        ahead->batches[i] = gct_batch_new(BATCH_EVENTS, packs_calls);
    ahead->thread = g_thread_try_new("gctrail-decode", fill_batches, ahead, NULL);
    if (!ahead->thread)
        g_clear_pointer(&ahead, gct_read_ahead_stop);
    return ahead;
}

void gct_read_ahead_stop(struct gct_read_ahead *ahead)
{
    atomic_store(&ahead->must_stop, true);
    sem_post(&ahead->free_batches);
    if (ahead->thread)
        g_thread_join(ahead->thread);
    for (size_t i = 0; i < BATCHES; i++)
        gct_batch_free(ahead->batches[i]);
    sem_destroy(&ahead->filled_batches);
    sem_destroy(&ahead->free_batches);
    g_free(ahead);
}

const struct gct_batch *gct_read_ahead_next(struct gct_read_ahead *ahead)
{
    if (ahead->taken > 0 && ahead->taken % BATCHES_PER_WAKE == 0)
        for (unsigned i = 0; i < BATCHES_PER_WAKE; i++)
            sem_post(&ahead->free_batches);
    await(&ahead->filled_batches);
    return ahead->batches[ahead->taken++ % BATCHES];
}
