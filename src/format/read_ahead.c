/* The rooms are filled and read in turn. Two semaphores count them, and publish what is in them;
 * GLib's queues would do too, but ThreadSanitizer cannot see their locks. */
#include "format/read_ahead.h"

#include <semaphore.h>
#include <stdatomic.h>

/* Large enough that waking the other thread costs little, and together within a cache. */
#define BATCHES 4U
#define BATCH_EVENTS 1024U
#define BATCH_CALLS 16384U

struct gct_read_ahead {
    const struct gct_format *format;
    void *state;
    enum gct_calls_as calls_as;
    GThread *thread;
    sem_t free_rooms;
    sem_t filled_rooms;
    _Atomic bool must_stop;
    uint64_t taken; /* by the caller, who still holds the last */
    struct room {
        struct gct_batch batch;
        struct gct_event events[BATCH_EVENTS];
        struct gct_packed_call calls[BATCH_CALLS];
    } rooms[BATCHES];
};

static void await(sem_t *rooms)
{
    while (sem_wait(rooms) != 0)
        continue;
}

static void fill(const struct gct_read_ahead *ahead, struct room *room)
{
    GPtrArray *data = room->batch.data;
    g_ptr_array_set_size(data, 0);
    room->batch = (struct gct_batch){
        .events = room->events,
        .capacity = BATCH_EVENTS,
        .data = data,
        .calls = ahead->calls_as == GCT_CALLS_AS_RUNS ? room->calls : NULL,
        .call_room = BATCH_CALLS,
    };
    ahead->format->read(ahead->state, &room->batch);
    if (ahead->format->progress)
        room->batch.progress = ahead->format->progress(ahead->state);
}

static void *fill_rooms(void *data)
{
    struct gct_read_ahead *ahead = data;
    for (uint64_t filled = 0;; filled++) {
        await(&ahead->free_rooms);
        if (atomic_load(&ahead->must_stop))
            return NULL;
        fill(ahead, &ahead->rooms[filled % BATCHES]);
        sem_post(&ahead->filled_rooms);
    }
}

struct gct_read_ahead *gct_read_ahead_start(const struct gct_format *format, void *state,
                                            enum gct_calls_as calls_as)
{
    struct gct_read_ahead *ahead = g_new0(struct gct_read_ahead, 1);
    ahead->format = format;
    ahead->state = state;
    ahead->calls_as = calls_as;
    sem_init(&ahead->free_rooms, 0, BATCHES);
    sem_init(&ahead->filled_rooms, 0, 0);
    for (struct room *room = ahead->rooms; room < ahead->rooms + BATCHES; room++)
        room->batch.data = g_ptr_array_new_with_free_func(g_free);
    ahead->thread = g_thread_try_new("gctrail-decode", fill_rooms, ahead, NULL);
    if (!ahead->thread)
        g_clear_pointer(&ahead, gct_read_ahead_stop);
    return ahead;
}

void gct_read_ahead_stop(struct gct_read_ahead *ahead)
{
    atomic_store(&ahead->must_stop, true);
    sem_post(&ahead->free_rooms);
    if (ahead->thread)
        g_thread_join(ahead->thread);
    for (struct room *room = ahead->rooms; room < ahead->rooms + BATCHES; room++)
        g_ptr_array_unref(room->batch.data);
    sem_destroy(&ahead->filled_rooms);
    sem_destroy(&ahead->free_rooms);
    g_free(ahead);
}

const struct gct_batch *gct_read_ahead_next(struct gct_read_ahead *ahead)
{
    if (ahead->taken > 0)
        sem_post(&ahead->free_rooms);
    await(&ahead->filled_rooms);
    return &ahead->rooms[ahead->taken++ % BATCHES].batch;
}
