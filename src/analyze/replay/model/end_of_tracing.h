/* Finds the end of tracing in a trace that does not log it. */
#ifndef GCT_ANALYZE_REPLAY_MODEL_END_OF_TRACING_H
#define GCT_ANALYZE_REPLAY_MODEL_END_OF_TRACING_H

#include "analyze/replay/model/heap_model.h"

/* Whether this event, whose role is GCT_EVENT_ROLE_FREE, shows that tracing has ended. */
bool gct_free_ends_tracing(struct gct_heap_model *model, const struct gct_event *event);

/* The same for a resolved move. */
bool gct_move_ends_tracing(const struct gct_heap_model *model, const struct gct_step *step);

#endif
