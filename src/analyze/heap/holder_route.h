/* Picks the next holder from the tree of a search, and decides where to cut it. */
#ifndef GCT_ANALYZE_HEAP_HOLDER_ROUTE_H
#define GCT_ANALYZE_HEAP_HOLDER_ROUTE_H

#include "analyze/heap/holder.h"
#include "analyze/heap/holder_search.h"

/* Returns the route that leads to the most members, with its cut but without figures. The tree must
 * have a member. This flags the objects above the cut, and uses up the tree's weights. */
struct gct_holder gct_next_holder(struct gct_holder_search *search);

#endif
