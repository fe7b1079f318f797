/* Where a trace comes from: what tells its events from those of every other trace. */
#ifndef GCT_ANALYZE_TRACE_ORIGIN_H
#define GCT_ANALYZE_TRACE_ORIGIN_H

#include "analyze/scan.h"

#define GCT_TRACE_ID_DIGITS 16

/* What the trace does not say is NULL or 0. */
struct gct_trace_origin {
    const char *host;
    const char *command;
    uint64_t pid;
    uint64_t started_unix_ns;
    /* In hex. It stays the same when the trace is compressed, or converted to .gct. */
    char id[GCT_TRACE_ID_DIGITS + 1];
};

struct gct_trace_origin gct_find_trace_origin(const struct gct_subject *subject);

#endif
