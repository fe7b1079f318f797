/* Keeps one weight for each stack and thread. */
#include "analyze/weights/weights.h"

#include "analyze/snapshot/route.h"

static guint hash_weight(const void *data)
{
    const struct gct_weight *weight = data;
    return (guint)(((uintptr_t)weight->stack + weight->thread) * 0x9e3779b97f4a7c15U >> 32);
}

static gboolean is_same_weight(const void *left, const void *right)
{
    const struct gct_weight *a = left;
    const struct gct_weight *b = right;
    return a->stack == b->stack && a->thread == b->thread;
}

gct_weights *gct_weights_new(enum gct_weighing weighing, const gct_names *names)
{
    gct_weights *weights = g_new(gct_weights, 1);
    *weights = (gct_weights){.weighing = weighing,
                             .all = g_ptr_array_new_with_free_func(g_free),
                             .by_key = g_hash_table_new(hash_weight, is_same_weight),
                             .frames = gct_methods_new(names, true)};
    weights->stacks = gct_stack_tree_new(weights->frames, SIZE_MAX);
    return weights;
}

void gct_weights_free(gct_weights *weights)
{
    gct_stack_tree_free(weights->stacks);
    gct_methods_free(weights->frames);
    g_hash_table_unref(weights->by_key);
    g_ptr_array_unref(weights->all);
    g_free(weights);
}

struct gct_weight *gct_weight_of(gct_weights *weights, struct gct_stack *stack, uint64_t thread)
{
    struct gct_weight key = {.stack = stack, .thread = thread};
    struct gct_weight *weight = g_hash_table_lookup(weights->by_key, &key);
    if (!weight) {
        weight = g_memdup2(&key, sizeof key);
        g_hash_table_add(weights->by_key, weight);
        g_ptr_array_add(weights->all, weight);
    }
    return weight;
}

struct gct_stack *gct_weights_push(gct_weights *weights, struct gct_stack *caller,
                                   struct gct_method *frame)
{
    if (caller->depth >= GCT_MAX_WEIGHED_FRAMES)
        caller = gct_push_frame(weights->stacks, caller->caller->caller,
                                gct_method_named(weights->frames, GCT_ROUTE_GAP));
    return gct_push_frame(weights->stacks, caller, frame);
}
