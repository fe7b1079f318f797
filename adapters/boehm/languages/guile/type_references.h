/* Logs which types the surviving samples refer to, as `type_reference` events. They let `leaks`
 * tell the parts of one leak from those of another without a snapshot. */
#ifndef GCT_GUILE_TYPE_REFERENCES_H
#define GCT_GUILE_TYPE_REFERENCES_H

#include "shapes.h"

/* Call this once, at the start. `limit` is gct_config.limit. */
void gct_guile_limit_references(uint64_t limit);

/* Reads a few objects, starting with the sample, and logs the pairs of types that the trace lacks.
 * `type_of` returns 0 for an object that it cannot name. Call it with the world stopped. */
void gct_guile_log_references(struct gct_guile_cell sample, uint32_t type,
                              uint32_t (*type_of)(struct gct_guile_cell cell));

#endif
