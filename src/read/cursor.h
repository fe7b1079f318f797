/* A cursor is one reading of a trace, from its start, with one filter.
 *
 * Any number of cursors may be open on a reader, and none disturbs another or gct_reader_next. The
 * reader and all its cursors are used by one thread at a time. That thread may ask the reader
 * anything at any moment, even while cursors read ahead on threads of their own.
 *
 * If the reader was opened with `one_pass`, only one cursor may ever read from it. */
#ifndef GCT_READ_CURSOR_H
#define GCT_READ_CURSOR_H

#include "read/batch.h"

typedef struct gct_read_cursor gct_read_cursor;

enum gct_cursor_option {
    /* A second thread decodes the next batches while the caller works on the last one. */
    GCT_CURSOR_READS_AHEAD = 1,
    /* The batches may list method calls as runs. They do so only if the filter has no ranges.
     * A cursor that packs calls also reads ahead. */
    GCT_CURSOR_PACKS_CALLS = 2
};

/* `filter` must outlive the cursor and stay unchanged; NULL passes every event. `options` is a set
 * of enum gct_cursor_option. Close every cursor before its reader. */
gct_read_cursor *gct_cursor_open(gct_reader *reader, const gct_filter *filter, unsigned options);
void gct_cursor_close(gct_read_cursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_read_cursor, gct_cursor_close)

/* Returns the next batch, which is valid until the next call. At the end it is empty. */
const struct gct_batch *gct_cursor_next(gct_read_cursor *cursor);

/* Returns roughly how far the last batch is into the trace: at least 0, and less than 1. */
double gct_cursor_progress(const gct_read_cursor *cursor);

#endif
