/* Ambiguous references and roots, which the trace and the output call "doubtful".
 *
 * Such a word looks like a pointer, but a conservative collector may not have treated it as one, or
 * the program may not mean it as one. An object is certainly reachable if a path without any
 * ambiguous step leads to it. It is held ambiguously if every path to it has such a step. */
#ifndef GCT_ANALYZE_HEAP_AMBIGUOUS_H
#define GCT_ANALYZE_HEAP_AMBIGUOUS_H

#include "analyze/heap/graph.h"

/* Sets the graph's `certainty`. Then it removes each reference, and weakens each root, by which an
 * ambiguous path could lead to a certainly reachable object. So the paths and dominators of those
 * objects do not depend on anything ambiguous. */
void gct_resolve_ambiguity(gct_graph *graph);

#endif
