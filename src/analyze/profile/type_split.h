/* Splits the known total of each type among the stacks at which that type was sampled.
 *
 * A trace often has exact totals by type, but stacks only for a sample of the objects. Scaling each
 * type's samples to its total keeps the figures by type as exact as the trace allows, so that only
 * the split by stack is an estimate. The result is a weight for each stack, in objects and bytes,
 * with the type as the innermost frame. Objects that no sample stands for get the stack
 * GCT_UNKNOWN_SITE. */
#ifndef GCT_ANALYZE_PROFILE_TYPE_SPLIT_H
#define GCT_ANALYZE_PROFILE_TYPE_SPLIT_H

#include "analyze/profile/stack_tree.h"

typedef struct gct_type_split gct_type_split;

/* Returns an allocating stack, which may be NULL, with the type as its innermost frame. */
struct gct_stack *gct_push_type(gct_stack_tree *tree, struct gct_stack *stack,
                                struct gct_method *type);

/* The tree must have no weights yet. */
gct_type_split *gct_type_split_new(gct_stack_tree *tree);
void gct_type_split_free(gct_type_split *split);

/* Adds a sampled object of `size` bytes that stands for `bytes`. The stack may be NULL. Both it and
 * `type` belong to the split's tree. Returns the stack that gets the weight. */
const struct gct_stack *gct_type_split_add_sample(gct_type_split *split, struct gct_stack *stack,
                                                  struct gct_method *type, uint64_t size,
                                                  uint64_t bytes);

void gct_type_split_add_total(gct_type_split *split, const char *type, uint64_t count,
                              uint64_t bytes);

/* Sets the weights of the tree, and frees the split. Returns whether any weight is an estimate. */
bool gct_type_split_finish(gct_type_split *split);

#endif
