/* The identity of a trace: the process that it comes from, and an id. Exports include these, so
 * that the events of many traces can be told apart in one database. */
#ifndef GCT_TRACE_IDENTITY_H
#define GCT_TRACE_IDENTITY_H

#include "trace/context.h"

#define GCT_TRACE_ID_DIGITS 16

/* A member is NULL or 0 if the trace does not state it. */
struct gct_identity {
    const char *host;
    const char *command;
    uint64_t pid;
    uint64_t started_unix_ns;
    /* The id is in hex. It stays the same when the trace is compressed or converted to .gct. */
    char id[GCT_TRACE_ID_DIGITS + 1];
    bool is_from_header; /* otherwise the id comes from the first events */
};

/* This may read the first events of the trace. */
struct gct_identity gct_identity_of(const struct gct_context *context);

#endif
