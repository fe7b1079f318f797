/* Decides which objects a collection has kept, from the heap model's judgement of each. */
#ifndef GCT_ANALYZE_SURVIVORS_REVIEW_BY_STEPS_H
#define GCT_ANALYZE_SURVIVORS_REVIEW_BY_STEPS_H

#include "analyze/survivors/object_records.h"

/* Call this at a `collection_end` of a trace that has all of the collector's steps. */
void gct_review_collection(struct gct_object_follower *follower, const struct gct_event *end);

#endif
