/* Doubtful references and roots: words that a conservative collector may not have taken for
 * pointers, or that the program may not mean as such. They hold only what nothing certain holds. */
#ifndef GCT_ANALYZE_SNAPSHOT_DOUBTS_H
#define GCT_ANALYZE_SNAPSHOT_DOUBTS_H

#include "analyze/snapshot/graph.h"

/* Finds the objects that are held only through them, and cuts every way from a doubtful root or
 * reference to the other objects, so that no path or dominator of those rests on one. */
void gct_settle_doubts(gct_graph *graph);

#endif
