/* What every result says of the snapshots that it rests on. */
#ifndef GCT_ANALYZE_SNAPSHOT_CAVEATS_H
#define GCT_ANALYZE_SNAPSHOT_CAVEATS_H

#include "analyze/snapshot/graph.h"

/* For a result about one snapshot: which it is, whether it is whole, and its oddities. */
void gct_describe_snapshot(const gct_snapshots *snapshots, const gct_graph *graph,
                           struct gct_result *result);

/* Only the notices of oddities and of missing roots, if there are any. */
void gct_add_oddities(const gct_graph *graph, struct gct_result *result);

/* Of the objects that are held only through doubtful references; see doubts.h. */
void gct_add_doubtful_facts(uint64_t count, uint64_t bytes, struct gct_result *result);

/* Says what a batch is, if the type is one. Returns whether it is. */
bool gct_tell_if_batched(const gct_snapshots *snapshots, uint32_t type, struct gct_result *result);

#endif
