/* Chooses an object for a user who has asked `life` about a type. A followed sample is the best
 * choice, because the trace has its allocation and its stack at every level. */
#ifndef GCT_ANALYZE_REPLAY_LIFE_SAMPLED_OBJECT_H
#define GCT_ANALYZE_REPLAY_LIFE_SAMPLED_OBJECT_H

#include "trace/driver.h"

/* Returns the address of the oldest sample of this type in the snapshot between the two entries, or
 * 0 if there is none. `type` must be a text from the context's names. */
uint64_t gct_find_sampled_object(const struct gct_context *context, uint64_t first_entry,
                                 uint64_t last_entry, const char *type);

#endif
