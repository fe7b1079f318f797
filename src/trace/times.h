/* Converts entries to times. A scope can be given as either, but durations need times. Each
 * conversion makes a pass up to the entry, so a consumer must not ask for one from `consume`. */
#ifndef GCT_TRACE_TIMES_H
#define GCT_TRACE_TIMES_H

#include "trace/context.h"

struct gct_time_span {
    uint64_t first_ns;
    uint64_t last_ns;
};

/* Returns 0 if `to_ns` is the earlier time, which can happen in a damaged or joined trace. */
static inline uint64_t gct_time_between(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

static inline uint64_t gct_length_of(struct gct_time_span span)
{
    return gct_time_between(span.first_ns, span.last_ns);
}

/* Returns the time at which the entry was written. The result is the end of the trace for an entry
 * past the last one, and for the names that `record` appends after the program has ended. */
uint64_t gct_time_of_entry(const struct gct_context *context, uint64_t entry);

/* These return the ends of the scope as times. An end that is not limited is 0 or UINT64_MAX. If an
 * end is limited both by an entry and by a time, the tighter limit counts. */
uint64_t gct_scope_first_ns(const struct gct_context *context);
uint64_t gct_scope_last_ns(const struct gct_context *context);
struct gct_time_span gct_scope_times(const struct gct_context *context);

#endif
