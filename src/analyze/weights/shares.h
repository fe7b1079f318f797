/* Shares each type's known total out among the stacks of its samples. So the figures by type are as
 * exact as the trace allows, and only their split by stack is an estimate. */
#ifndef GCT_ANALYZE_WEIGHTS_SHARES_H
#define GCT_ANALYZE_WEIGHTS_SHARES_H

#include "analyze/weights/weights.h"

typedef struct gct_shares gct_shares;

gct_shares *gct_shares_new(gct_weights *weights);

/* An object of `size` that stands for `bytes`. `type` is among the weights' frames. */
void gct_shares_add_sample(gct_shares *shares, struct gct_stack *stack, struct gct_method *type,
                           uint64_t size, uint64_t bytes);

void gct_shares_add_total(gct_shares *shares, const char *type, uint64_t count, uint64_t bytes);

/* Sets the weights, and frees the shares. Returns whether any split is an estimate. */
bool gct_shares_settle(gct_shares *shares);

#endif
