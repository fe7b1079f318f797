/* Builds the graph of one snapshot from its events. Use graph_loader.h, which supplies them. */
#ifndef GCT_ANALYZE_HEAP_GRAPH_BUILDER_H
#define GCT_ANALYZE_HEAP_GRAPH_BUILDER_H

#include "analyze/heap/graph.h"

typedef struct gct_graph_builder gct_graph_builder;

/* This selects the snapshot in the set's metadata, so build only one graph at a time. */
gct_graph_builder *gct_graph_builder_new(const gct_snapshot_set *set,
                                         struct gct_snapshot *snapshot);

/* Adds events that lie within the snapshot. For a snapshot without totals, the builder needs the
 * events of every kind, because it counts them to detect damage. */
void gct_graph_builder_add(gct_graph_builder *builder, const struct gct_event *events,
                           size_t count);

/* Frees the builder and returns the graph, or NULL if the snapshot is too large. It records the
 * totals, inconsistencies and any flaw in the snapshot. If the trace has the trait
 * `logs_roots_before_move`, this may read the trace, and must not be called during a pass. */
gct_graph *gct_graph_builder_finish(gct_graph_builder *builder);

#endif
