/* Recovers the last events of a killed process from its rings. The events go through the drain's
 * own merge and encoder. They therefore become ordinary blocks, in the order that the drain would
 * have given them. */
#ifndef GCT_READ_GCT_RECOVER_H
#define GCT_READ_GCT_RECOVER_H

#include "container/merge.h"
#include "read/gct/header.h"

/* Sets the view, except for its words, to the records that were undrained after that many drains.
 * Returns false if the state is damaged. */
bool gct_view_ring_state(struct gct_ring_view *view, const struct gct_ring_state *state,
                         uint64_t drains);

/* `chunks` holds a struct gct_found_chunk for each chunk of rings. Adds a region with the recovered
 * blocks to the header's map, and updates its preamble. Returns the descriptor of that region,
 * which the caller must close, or -1. */
int gct_recover_rings(struct gct_header *header, const GArray *chunks);

#endif
