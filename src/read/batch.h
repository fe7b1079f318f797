/* A batch is a group of events that a cursor hands out at once, in the order of their entries.
 *
 * A batch that packs calls also lists runs of method calls, which stand between its events. Those
 * calls do not appear among the events. With a thread that reads ahead, packing saves about a sixth
 * of the processor time of `mprof-report` on a capture of calls. */
#ifndef GCT_READ_BATCH_H
#define GCT_READ_BATCH_H

#include "event/call_run.h"

#include <glib.h>

struct gct_batch_run {
    size_t events_before; /* how many of the batch's events precede the run */
    struct gct_call_run run;
};

struct gct_batch {
    struct gct_event *events;
    size_t count;
    struct gct_batch_run *runs; /* NULL unless the batch packs calls */
    size_t run_count;
    /* The format sets this if damage has affected the batch in a way that depends on the filter: it
     * has flagged an event with GCT_EVENT_AFTER_GAP, or has given up events that another filter
     * might have read. */
    bool has_gap;
    double progress; /* as gct_cursor_progress returns it */

    /* The remaining members are for the format that fills the batch. */
    size_t capacity;               /* `count` may rise to this */
    GPtrArray *data;               /* owns the texts and lists of the events */
    struct gct_packed_call *calls; /* where the calls of the next run go */
    size_t call_capacity;          /* how many calls fit there */

    size_t full_capacity; /* the `capacity` of the batch when it is empty */
};

struct gct_batch *gct_batch_new(size_t capacity, bool packs_calls);
void gct_batch_free(struct gct_batch *batch);

/* Empties the batch, so that it can be filled again. */
void gct_batch_reset(struct gct_batch *batch);

static inline bool gct_batch_is_empty(const struct gct_batch *batch)
{
    return batch->count == 0 && batch->run_count == 0;
}

/* Adds the `count` calls that have been written at `batch->calls` as a run. If no further run fits,
 * this lowers `capacity` to `count`, so that the batch is full. */
void gct_batch_add_run(struct gct_batch *batch, uint64_t first_entry, uint64_t thread,
                       size_t count);

#endif
