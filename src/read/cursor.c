/* Runs one pass of a format, on the caller's thread or on a thread that reads ahead. */
#include "read/cursor.h"

#include "read/format.h"
#include "read/read_ahead.h"

#define BATCH_EVENTS 256U /* 24 KiB, to stay in the first-level cache */

struct gct_read_cursor {
    const struct gct_trace *trace;
    gct_filter *everything; /* the filter, if the caller gave none */
    void *pass;
    /* Exactly one of these two is set. */
    struct gct_read_ahead *ahead;
    struct gct_batch *own_batch;
    const struct gct_batch *last; /* the batch that the caller has; NULL before the first */
    double progress;
};

static double progress_by_time(const struct gct_trace_info *info, const struct gct_batch *batch)
{
    uint64_t time_ns =
        batch->count > 0 ? batch->events[0].time_ns : gct_call_time(batch->runs[0].run.calls[0]);
    time_ns = CLAMP(time_ns, info->start_ns, info->end_ns);
    return (double)(time_ns - info->start_ns) / ((double)(info->end_ns - info->start_ns) + 1);
}

static void fill_batch(void *state, struct gct_batch *batch)
{
    const gct_read_cursor *cursor = state;
    const struct gct_format *format = cursor->trace->format;
    gct_batch_reset(batch);
    format->read(cursor->pass, batch);
    if (!gct_batch_is_empty(batch))
        batch->progress = format->progress ? format->progress(cursor->pass)
                                           : progress_by_time(&cursor->trace->info, batch);
}

gct_read_cursor *gct_cursor_open(gct_reader *reader, const gct_filter *filter, unsigned options)
{
    const struct gct_trace *trace = gct_reader_trace(reader);
    gct_read_cursor *cursor = g_new0(gct_read_cursor, 1);
    cursor->trace = trace;
    if (!filter)
        filter = cursor->everything = gct_filter_new();
    cursor->pass = trace->format->begin_pass(trace->file, filter);

    bool packs_calls = options & GCT_CURSOR_PACKS_CALLS && trace->format->packs_calls &&
                       trace->schemas[GCT_EV_method_enter].type.in_trace &&
                       gct_filter_is_unbounded(filter);
    if (packs_calls || options & GCT_CURSOR_READS_AHEAD)
        cursor->ahead = gct_read_ahead_start(fill_batch, cursor, packs_calls);
    if (!cursor->ahead)
        cursor->own_batch = gct_batch_new(BATCH_EVENTS, false);
    return cursor;
}

void gct_cursor_close(gct_read_cursor *cursor)
{
    g_clear_pointer(&cursor->ahead, gct_read_ahead_stop);
    g_clear_pointer(&cursor->own_batch, gct_batch_free);
    cursor->trace->format->free_pass(cursor->pass);
    gct_filter_free(cursor->everything);
    g_free(cursor);
}

const struct gct_batch *gct_cursor_next(gct_read_cursor *cursor)
{
    if (cursor->last && gct_batch_is_empty(cursor->last))
        return cursor->last;
    if (!cursor->ahead)
        fill_batch(cursor, cursor->own_batch);
    cursor->last = cursor->ahead ? gct_read_ahead_next(cursor->ahead) : cursor->own_batch;
    if (!gct_batch_is_empty(cursor->last))
        cursor->progress = cursor->last->progress;
    else if (cursor->trace->format->publish)
        cursor->trace->format->publish(cursor->pass);
    return cursor->last;
}

double gct_cursor_progress(const gct_read_cursor *cursor)
{
    return cursor->progress;
}
