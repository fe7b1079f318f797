/* Batches go round between two queues, whose locks also publish what is in them. */
#include "format/read_ahead.h"

/* Large enough that waking the other thread costs little, and together within a cache. */
#define BATCHES 4U
#define BATCH_EVENTS 1024U
#define BATCH_CALLS 16384U

struct gct_read_ahead {
    const struct gct_format *format;
    void *state;
    enum gct_calls_as calls_as;
    GThread *thread;
    GAsyncQueue *used;
    GAsyncQueue *filled;
    struct gct_batch *current; /* the caller's */
    struct gct_batch stop;     /* among the used ones, it ends the thread */
    struct room {
        struct gct_batch batch;
        struct gct_event events[BATCH_EVENTS];
        struct gct_packed_call calls[BATCH_CALLS];
    } rooms[BATCHES];
};

static void *fill_batches(void *data)
{
    struct gct_read_ahead *ahead = data;
    for (struct gct_batch *used = NULL; (used = g_async_queue_pop(ahead->used)) != &ahead->stop;) {
        struct room *room = (struct room *)used;
        g_ptr_array_set_size(used->data, 0);
        room->batch = (struct gct_batch){
            .events = room->events,
            .capacity = BATCH_EVENTS,
            .data = used->data,
            .calls = ahead->calls_as == GCT_CALLS_AS_RUNS ? room->calls : NULL,
            .call_room = BATCH_CALLS,
        };
        ahead->format->read(ahead->state, &room->batch);
        if (ahead->format->progress)
            room->batch.progress = ahead->format->progress(ahead->state);
        g_async_queue_push(ahead->filled, &room->batch);
    }
    return NULL;
}

struct gct_read_ahead *gct_read_ahead_start(const struct gct_format *format, void *state,
                                            enum gct_calls_as calls_as)
{
    struct gct_read_ahead *ahead = g_new0(struct gct_read_ahead, 1);
    ahead->format = format;
    ahead->state = state;
    ahead->calls_as = calls_as;
    ahead->used = g_async_queue_new();
    ahead->filled = g_async_queue_new();
    for (struct room *room = ahead->rooms; room < ahead->rooms + BATCHES; room++) {
        room->batch.data = g_ptr_array_new_with_free_func(g_free);
        g_async_queue_push(ahead->used, &room->batch);
    }
    ahead->thread = g_thread_try_new("gctrail-decode", fill_batches, ahead, NULL);
    if (!ahead->thread)
        g_clear_pointer(&ahead, gct_read_ahead_stop);
    return ahead;
}

void gct_read_ahead_stop(struct gct_read_ahead *ahead)
{
    g_async_queue_push_front(ahead->used, &ahead->stop);
    if (ahead->thread)
        g_thread_join(ahead->thread);
    for (struct room *room = ahead->rooms; room < ahead->rooms + BATCHES; room++)
        g_ptr_array_unref(room->batch.data);
    g_async_queue_unref(ahead->filled);
    g_async_queue_unref(ahead->used);
    g_free(ahead);
}

const struct gct_batch *gct_read_ahead_next(struct gct_read_ahead *ahead)
{
    if (ahead->current)
        g_async_queue_push(ahead->used, ahead->current);
    ahead->current = g_async_queue_pop(ahead->filled);
    return ahead->current;
}
