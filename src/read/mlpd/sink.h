/* Where the loops of calls.h and objects.h put the events that they make. */
#ifndef GCT_READ_MLPD_SINK_H
#define GCT_READ_MLPD_SINK_H

#include "event/call_run.h"

struct gct_mlpd_sink {
    struct gct_event *events;
    struct gct_packed_call *packed; /* if not NULL, gct_mlpd_take_calls fills these instead */
    size_t capacity;
    uint64_t entry; /* of the first event */
    uint64_t thread;
    uint64_t origin; /* the reading of Mono's clock that becomes time_ns 0 */
};

#endif
