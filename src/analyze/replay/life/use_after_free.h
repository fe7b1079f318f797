/* Continues the history of a freed object with the events that still name it. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_USE_AFTER_FREE_H
#define GCT_ANALYZE_REPLAY_LIFE_USE_AFTER_FREE_H

#include "analyze/replay/life/follow.h"

/* Adds a row for each `use`, `free` and `finalizer_begin` of the object's last address, until
 * another object takes that address. It adds none if the trace might not show that. */
void gct_add_uses_after_free(const struct gct_context *context,
                             const struct gct_guarantees *guarantees,
                             const struct gct_life_summary *summary, struct gct_history *history);

#endif
