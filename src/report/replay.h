/* What the reports of `check` and `life` share: the names of collections, and the notices about a
 * replay that stopped early. */
#ifndef GCT_REPORT_REPLAY_H
#define GCT_REPORT_REPLAY_H

#include "analyze/replay/model/replay.h"
#include "report/table.h"

/* Returns a name such as "minor 14", which the caller frees. */
char *gct_name_collection(const struct gct_guarantees *guarantees,
                          struct gct_collection_id collection);

/* Returns "minor 14" or "after minor 14", which the caller frees, or NULL if the position is before
 * every collection. */
char *gct_name_position(const struct gct_guarantees *guarantees,
                        struct gct_cycle_position position);

void gct_add_replay_notices(const struct gct_replay_totals *totals, struct gct_result *result);

#endif
