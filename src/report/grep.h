/* Turns the events that `grep` finds into rows, and its result into facts and notices. */
#ifndef GCT_REPORT_GREP_H
#define GCT_REPORT_GREP_H

#include "analyze/search/grep.h"
#include "report/event_row.h"

/* Takes rows one at a time. */
struct gct_row_sink {
    /* Is called first, with the key of every fact that a row can have. */
    void (*begin)(void *state, GPtrArray *keys);
    /* Returns false to end the search. */
    bool (*add)(void *state, const struct gct_event_row *row);
    bool wants_landmarks;
    void *state;
};

/* Adds the search to the driver and runs the driver, while the sink gets a row for each event. */
gct_grep *gct_stream_grep_rows(gct_driver *driver, const struct gct_search *search,
                               const struct gct_row_sink *sink);

/* The same in steps, for a caller that adds the search's passes itself. `possible_fields` is NULL
 * unless the trace is still growing; see event_row.h. Finishing frees the stream, and leaves the
 * result to the caller. */
typedef struct gct_grep_stream gct_grep_stream;
gct_grep_stream *gct_grep_stream_new(const struct gct_context *context,
                                     const unsigned *possible_fields,
                                     const struct gct_search *search,
                                     const struct gct_row_sink *sink);
gct_grep *gct_grep_stream_result(const gct_grep_stream *stream);
gct_grep *gct_grep_stream_finish(gct_grep_stream *stream);

/* Adds the summary and the notices, which follow the rows. */
void gct_report_grep(const struct gct_context *context, const gct_grep *grep,
                     struct gct_result *result);

#endif
