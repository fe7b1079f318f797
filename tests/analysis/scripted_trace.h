/* Makes a small trace for a unit test, with the real recorder and a clock that the test sets. Use
 * it in a SCRATCH_TEST:
 *
 *     begin_trace();
 *     set_clock(1000);
 *     gct_emit_world_stopping(0);
 *     struct gct_context context = end_trace();
 *     ...
 *     close_trace(&context);
 */
#ifndef GCT_TESTS_ANALYSIS_SCRIPTED_TRACE_H
#define GCT_TESTS_ANALYSIS_SCRIPTED_TRACE_H

#include "support/support.h"
#include "trace/driver.h"

#include <gctrail/record.h>

/* A `snapshot_reference` that has the field `doubtful`, for gct_emit. */
#define DOUBTFUL_REFERENCE GCT_USER_EVENT(0)

/* Starts recording at the level `objects`, in exact order. */
void begin_trace(void);

/* The events that follow get this time. It starts at 0. */
void set_clock(uint64_t time_ns);

/* Stops recording and opens the trace. A test may change the context's traits and scope. */
struct gct_context end_trace(void);

void close_trace(struct gct_context *context);

#endif
