/* Gives ids to call stacks. A record carries a whole stack, but an event carries only the id of
 * one.
 *
 * The stacks form a tree of frames, and a frame is a distinct pair of a caller's stack and a
 * method. A pass defines each frame once, with a stack_frame event just before its first use. */
#ifndef GCT_READ_MLPD_STACKS_H
#define GCT_READ_MLPD_STACKS_H

#include "read/mlpd/capture.h"

struct gct_mlpd_frame {
    uint64_t method;
    uint64_t first_time;
    uint32_t caller;
    uint32_t hash; /* of the whole stack */
};

/* Builds the tree, by reading all the buffers that have stacks. */
struct gct_mlpd_stacks *gct_mlpd_find_stacks(const struct gct_mlpd_capture *capture);
void gct_mlpd_free_stacks(struct gct_mlpd_stacks *stacks);

/* Returns the id of a record's stack, or 0 if it has none. */
uint64_t gct_mlpd_stack_of(const struct gct_mlpd_stacks *stacks,
                           const struct gct_mlpd_record *record);

/* Ids run from 1 to this count in the order of first use, so a caller has a lower id than its
 * callees. */
uint32_t gct_mlpd_frame_count(const struct gct_mlpd_stacks *stacks);
const struct gct_mlpd_frame *gct_mlpd_frame_at(const struct gct_mlpd_stacks *stacks, uint32_t id);

#endif
