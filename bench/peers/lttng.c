/* The LTTng-UST peer. The session daemon decides whether it records, and where the output goes. */
#include "driver/driver.h"

/* _LGPL_SOURCE lets LTTng inline its read-side locking. The static analyser reports a false
 * positive in that code, so it does not get the definition. */
#ifndef __clang_analyzer__
#define _LGPL_SOURCE
#endif
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "peers/lttng_events.h"

void peer_open(const char *output)
{
    (void)output;
}

void peer_attach_thread(void)
{
}

void peer_close(void)
{
}

/* LTTng's own event id stands for the kind. */
PEER_INLINE void peer_emit(unsigned kind, bool per_object, const gct_value *values, size_t count)
{
    (void)kind, (void)per_object;
    const gct_value *v = values;
    if (count == 1)
        lttng_ust_tracepoint(bench, fields1, v[0].u);
    else if (count == 2)
        lttng_ust_tracepoint(bench, fields2, v[0].u, v[1].u);
    else if (count == 3)
        lttng_ust_tracepoint(bench, fields3, v[0].u, v[1].u, v[2].u);
    else if (count == 4)
        lttng_ust_tracepoint(bench, fields4, v[0].u, v[1].u, v[2].u, v[3].u);
    else
        lttng_ust_tracepoint(bench, fields5, v[0].u, v[1].u, v[2].u, v[3].u, v[4].u);
}

#include "driver/loops.h"
