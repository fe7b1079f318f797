/* Loads the graphs of snapshots, one after the other, so that only one is in memory at a time. */
#ifndef GCT_ANALYZE_HEAP_GRAPH_LOADER_H
#define GCT_ANALYZE_HEAP_GRAPH_LOADER_H

#include "analyze/heap/graph.h"

struct gct_graph_visitor {
    /* Takes ownership of the graph, which is NULL if the snapshot is too large. The snapshot's flaw
     * is final by now. This may be called during a pass, so it must not start one. */
    void (*visit)(void *state, struct gct_snapshot *snapshot, gct_graph *graph);
    /* If this is not NULL, it is called after the last visit, and may add consumers. */
    void (*finish)(void *state);
    void *state;
};

/* Adds the consumers that load the `wanted` snapshots, which must be in the order of the set. NULL
 * stands for all of them. If none is wanted, `finish` is called at once. */
void gct_load_graphs(gct_driver *driver, const gct_snapshot_set *set, const GPtrArray *wanted,
                     struct gct_graph_visitor visitor);

void gct_load_graph(gct_driver *driver, const gct_snapshot_set *set, struct gct_snapshot *snapshot,
                    struct gct_graph_visitor visitor);

#endif
