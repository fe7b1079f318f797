/* Gets the last events of a killed process out of its rings. They go through the drain's own merge
 * and encoder, so they become ordinary blocks, in the order that the drain would have given them.
 */
#ifndef GCT_FORMAT_GCT_RECOVER_H
#define GCT_FORMAT_GCT_RECOVER_H

#include "format/gct/header.h"

/* `chunks` holds the struct gct_found_chunk of each rings chunk. Adds a stretch of blocks to
 * the header's map, and brings its preamble up to date. Returns the stretch's descriptor, which
 * the caller closes, or -1. */
int gct_recover_rings(struct gct_header *header, const GArray *chunks);

#endif
