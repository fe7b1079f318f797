/* Names the native variables that hold roots, for a trace that lacks their names. */
#ifndef GCT_TRACE_VARIABLES_H
#define GCT_TRACE_VARIABLES_H

#include "trace/context.h"

/* `record` appends a `variable_name` event for each such variable when the program has ended. If it
 * has not done so, this makes those events from the files on this machine, and passes them to
 * `consume`. It reads the trace, so do not call it during a pass. */
void gct_look_up_variables(const struct gct_context *context,
                           bool (*consume)(void *state, const struct gct_event *events,
                                           size_t count),
                           void *state);

#endif
