/* Reads the events of some kinds from a trace; see each_event.h. */
#include "symbols/each_event.h"

#include "read/cursor.h"

void gct_for_each_event(gct_reader *reader, const enum gct_kind *kinds,
                        void (*visit)(const struct gct_event *event, void *data), void *data)
{
    gct_filter *filter = gct_filter_new();
    for (; *kinds != GCT_EV_NONE; kinds++)
        gct_filter_add_kind(filter, *kinds);
    gct_read_cursor *cursor = gct_cursor_open(reader, filter, 0);
    for (const struct gct_batch *batch = NULL; (batch = gct_cursor_next(cursor))->count > 0;)
        for (size_t i = 0; i < batch->count; i++)
            visit(&batch->events[i], data);
    gct_cursor_close(cursor);
    gct_filter_free(filter);
}
