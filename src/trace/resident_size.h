/* Reads the resident size of the process from `resident_size` events or, in a trace that has none,
 * from the runtime's own counter for it. */
#ifndef GCT_TRACE_RESIDENT_SIZE_H
#define GCT_TRACE_RESIDENT_SIZE_H

#include "trace/context.h"

struct gct_resident_finder {
    const char *counter_name; /* NULL if no counter is used */
    bool has_counter;
    uint64_t counter;
};

/* Whether the trace may have any reading. */
bool gct_may_have_resident_size(const struct gct_context *context);

/* Adds the kinds of event that the finder needs to the filter. */
struct gct_resident_finder gct_resident_finder_start(const struct gct_context *context,
                                                     gct_filter *filter);

/* Returns whether the event is a reading. Each member of a reading is 0 if it is unknown. */
bool gct_resident_finder_read(struct gct_resident_finder *finder, const struct gct_event *event,
                              struct gct_resident_size_fields *reading);

#endif
