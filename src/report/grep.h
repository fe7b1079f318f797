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

/* Adds the summary and the notices, which follow the rows. */
void gct_report_grep(const struct gct_context *context, const gct_grep *grep,
                     struct gct_result *result);

#endif
