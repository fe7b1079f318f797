/* Records carry whole stacks, and events the id of one. The stacks form a tree, in which each
 * distinct pair of a caller's stack and a method is defined once, just before its first use. */
#ifndef GCT_FORMAT_MLPD_STACKS_H
#define GCT_FORMAT_MLPD_STACKS_H

#include "format/mlpd/capture.h"

struct gct_mlpd_frame {
    uint64_t method;
    uint64_t first_time;
    uint32_t caller;
    uint32_t hash; /* of the whole stack */
};

/* Reads the buffers that have stacks. */
struct gct_mlpd_stacks *gct_mlpd_find_stacks(const struct gct_mlpd_capture *capture);
void gct_mlpd_free_stacks(struct gct_mlpd_stacks *stacks);

/* The id of a record's stack. */
uint64_t gct_mlpd_stack_of(const struct gct_mlpd_stacks *stacks,
                           const struct gct_mlpd_record *record);

/* Ids run from 1 to this in the order of first use, so a caller's is less than its callee's. */
uint32_t gct_mlpd_frame_count(const struct gct_mlpd_stacks *stacks);
const struct gct_mlpd_frame *gct_mlpd_frame_at(const struct gct_mlpd_stacks *stacks, uint32_t id);

#endif
