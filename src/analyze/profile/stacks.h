/* Stacks of methods, each stored once, as a tree that grows from the outermost frame. */
#ifndef GCT_ANALYZE_PROFILE_STACKS_H
#define GCT_ANALYZE_PROFILE_STACKS_H

#include "analyze/profile/methods.h"

struct gct_stack {
    struct gct_stack *caller;  /* NULL for the empty stack */
    struct gct_stack *kept;    /* its innermost `max_frames`, once asked for */
    struct gct_method *method; /* the innermost */
    /* Kept by call_stacks.c: how often `method` was called from `caller`, and for how long; and the
     * calls that last came first inside it and next after it. */
    uint64_t calls;
    struct gct_stack *first_callee;
    struct gct_stack *next_callee;
    uint64_t total_ns;
    size_t depth;
};

struct gct_stack_tree {
    struct gct_methods *methods;
    size_t max_frames;
    struct gct_stack empty;
    GPtrArray *all; /* a caller comes before its callees */
    /* A hash table and blocks of our own: calls are counted twice as fast as with GLib's. */
    struct gct_stack **places;
    size_t capacity; /* a power of two */
    GPtrArray *blocks;
    GHashTable *by_id; /* the trace's own stacks */
};

struct gct_stack_tree *gct_stack_tree_new(struct gct_methods *methods, size_t max_frames);
void gct_stack_tree_free(struct gct_stack_tree *stacks);

struct gct_stack *gct_push_frame(struct gct_stack_tree *stacks, struct gct_stack *caller,
                                 struct gct_method *method);
struct gct_stack *gct_cut_stack(struct gct_stack_tree *stacks, struct gct_stack *stack);

/* The innermost `max_frames` of it. */
static inline struct gct_stack *gct_kept_frames(struct gct_stack_tree *stacks,
                                                struct gct_stack *stack)
{
    return stack->kept ? stack->kept : gct_cut_stack(stacks, stack);
}

/* The same for a stack that the trace defines. If it is too deep, the runtime's wrappers at its
 * inner end are the first frames to go. */
struct gct_stack *gct_stack_of_id(struct gct_stack_tree *stacks, uint64_t id);

#endif
