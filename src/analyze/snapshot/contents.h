#ifndef GCT_ANALYZE_SNAPSHOT_CONTENTS_H
#define GCT_ANALYZE_SNAPSHOT_CONTENTS_H

#include "analyze/snapshot/graph.h"

/* What a snapshot holds: a row for each type, then the biggest dominators and the totals by kind of
 * root. It uses the graph's references up. */
void gct_analyze_heap(const gct_snapshots *snapshots, gct_graph *graph, struct gct_result *result);

#endif
