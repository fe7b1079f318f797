/* Finds the teardown, which begins when the program has finished its work. From then on the heap
 * may lack what the program's main function held, so it is no evidence about the program.
 *
 * A `teardown` event marks that moment. For a trace without one, the traits may say how many full
 * collections the teardown runs, and it is then taken to begin with the first of those.
 *
 * The finder is a part of a consumer. It must get its kinds of event from the whole trace. */
#ifndef GCT_TRACE_TEARDOWN_H
#define GCT_TRACE_TEARDOWN_H

#include "trace/context.h"

#define GCT_MAX_TEARDOWN_COLLECTIONS 2U

/* Both members are UINT64_MAX if the trace shows no teardown. */
struct gct_teardown {
    uint64_t entry;
    uint64_t time_ns;
};

struct gct_teardown_finder {
    const struct gct_context *context;
    struct gct_teardown logged;
    bool has_ended; /* an event has shown that the teardown's collections are over */
    struct gct_teardown collections[GCT_MAX_TEARDOWN_COLLECTIONS]; /* the newest is first */
};

/* Adds the kinds that the finder needs to `filter`. */
struct gct_teardown_finder gct_teardown_finder_start(const struct gct_context *context,
                                                     gct_filter *filter);

/* Returns whether the event was of one of the finder's kinds. */
bool gct_teardown_finder_add(struct gct_teardown_finder *finder, const struct gct_event *event);

/* Call this when the pass has ended. */
struct gct_teardown gct_teardown_found(const struct gct_teardown_finder *finder);

#endif
