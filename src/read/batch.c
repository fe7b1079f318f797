/* The storage of a batch. */
#include "read/batch.h"

#define MAX_RUNS 1024U
#define MAX_CALLS 16384U

/* A batch's `runs` point to the start of this. */
struct call_storage {
    struct gct_batch_run runs[MAX_RUNS];
    struct gct_packed_call calls[MAX_CALLS];
};

/* The events lie between one batch's members and the next one's, so two threads that work on
 * different batches do not write to the same cache line. */
struct event_storage {
    struct gct_batch batch;
    struct gct_event events[];
};

struct gct_batch *gct_batch_new(size_t capacity, bool packs_calls)
{
    struct event_storage *storage = g_malloc0(sizeof *storage + capacity * sizeof *storage->events);
    struct gct_batch *batch = &storage->batch;
    batch->events = storage->events;
    batch->runs = packs_calls ? g_malloc(sizeof(struct call_storage)) : NULL;
    batch->data = g_ptr_array_new_with_free_func(g_free);
    batch->full_capacity = capacity;
    gct_batch_reset(batch);
    return batch;
}

void gct_batch_free(struct gct_batch *batch)
{
    g_ptr_array_unref(batch->data);
    g_free(batch->runs);
    g_free(batch);
}

void gct_batch_reset(struct gct_batch *batch)
{
    g_ptr_array_set_size(batch->data, 0);
    batch->count = batch->run_count = 0;
    batch->has_gap = false;
    batch->capacity = batch->full_capacity;
    if (batch->runs) {
        batch->calls = ((struct call_storage *)(void *)batch->runs)->calls;
        batch->call_capacity = MAX_CALLS;
    }
}

void gct_batch_add_run(struct gct_batch *batch, uint64_t first_entry, uint64_t thread, size_t count)
{
    batch->runs[batch->run_count++] =
        (struct gct_batch_run){batch->count, {first_entry, thread, batch->calls, count}};
    batch->calls += count;
    batch->call_capacity -= count;
    if (batch->call_capacity == 0 || batch->run_count == MAX_RUNS)
        batch->capacity = batch->count;
}
