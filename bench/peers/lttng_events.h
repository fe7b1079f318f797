/* LTTng-UST's tracepoints, one for each number of fields. LTTng includes this file many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "peers/lttng_events.h"

#if !defined(GCT_BENCH_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define GCT_BENCH_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>
#include <stdint.h>

#define WORD(name) lttng_ust_field_integer(uint64_t, name, name)

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, fields1,
    LTTNG_UST_TP_ARGS(uint64_t, a),
    LTTNG_UST_TP_FIELDS(WORD(a)))
LTTNG_UST_TRACEPOINT_EVENT(bench, fields2,
    LTTNG_UST_TP_ARGS(uint64_t, a, uint64_t, b),
    LTTNG_UST_TP_FIELDS(WORD(a) WORD(b)))
LTTNG_UST_TRACEPOINT_EVENT(bench, fields3,
    LTTNG_UST_TP_ARGS(uint64_t, a, uint64_t, b, uint64_t, c),
    LTTNG_UST_TP_FIELDS(WORD(a) WORD(b) WORD(c)))
LTTNG_UST_TRACEPOINT_EVENT(bench, fields4,
    LTTNG_UST_TP_ARGS(uint64_t, a, uint64_t, b, uint64_t, c, uint64_t, d),
    LTTNG_UST_TP_FIELDS(WORD(a) WORD(b) WORD(c) WORD(d)))
LTTNG_UST_TRACEPOINT_EVENT(bench, fields5,
    LTTNG_UST_TP_ARGS(uint64_t, a, uint64_t, b, uint64_t, c, uint64_t, d, uint64_t, e),
    LTTNG_UST_TP_FIELDS(WORD(a) WORD(b) WORD(c) WORD(d) WORD(e)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
