/* What gctrail knows about the captures of Mono's log profiler. */
#ifndef GCT_RUNTIME_LOG_PROFILER_H
#define GCT_RUNTIME_LOG_PROFILER_H

#include "trace/traits.h"

/* Whether Mono's log profiler logged the events, whatever file format holds them now. */
bool gct_is_log_profiler_trace(const gct_reader *reader);

/* Leaves the traits unchanged if the trace does not come from the log profiler. */
void gct_add_log_profiler_traits(const gct_reader *reader, struct gct_traits *traits);

#endif
