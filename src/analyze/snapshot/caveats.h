/* What every result says of the snapshots that it rests on. */
#ifndef GCT_ANALYZE_SNAPSHOT_CAVEATS_H
#define GCT_ANALYZE_SNAPSHOT_CAVEATS_H

#include "analyze/snapshot/graph.h"

/* For a result about one snapshot: which it is, whether it is whole, and its oddities. */
void gct_describe_snapshot(const gct_snapshots *snapshots, const gct_graph *graph,
                           struct gct_result *result);

/* Only the notice of oddities, if there are any. */
void gct_add_oddities(const gct_graph *graph, struct gct_result *result);

#endif
