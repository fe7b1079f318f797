/* What the tool that recorded a trace was asked to record. A trace may lack something that was
 * asked for, because it is cut or because the program never did it. */
#ifndef GCT_TRACE_REQUESTS_H
#define GCT_TRACE_REQUESTS_H

#include <stdbool.h>

struct gct_requests {
    bool are_known; /* if this is false, so are the other members, and they mean nothing */
    bool collections;
    bool allocations; /* at least a sample of them */
    bool every_object;
    bool every_stack;
    bool calls;
    bool cpu_samples;
    bool snapshots;
};

#endif
