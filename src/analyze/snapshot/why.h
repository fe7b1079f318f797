#ifndef GCT_ANALYZE_SNAPSHOT_WHY_H
#define GCT_ANALYZE_SNAPSHOT_WHY_H

#include "analyze/snapshot/graph.h"

/* A word such as Face is both. It then means a type of exactly that name, else an object at that
 * address, else the types that match it loosely. */
struct gct_why_query {
    const char *type;
    bool is_address;
    uint64_t address;
};

/* What keeps objects alive: a row for each shape of path. Returns whether there is any such object.
 * It uses the graph's references up. */
bool gct_analyze_why(const gct_snapshots *snapshots, gct_graph *graph,
                     const struct gct_why_query *query, struct gct_result *result);

#endif
