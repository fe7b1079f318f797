/* Sums the samples of each type by stack, and then scales the sums to the type's total. */
#include "analyze/profile/type_split.h"

#include <assert.h>
#include <math.h>

/* A sample may stand for a fraction of an object. So until the split is finished, counts of samples
 * are in units of 1/COUNT_SCALE of an object. */
#define COUNT_SCALE 1024U

/* A total that is distributed over the stacks, in whole numbers that add up to it. */
struct distribution {
    uint64_t total;
    uint64_t sampled;        /* the sum of all samples */
    uint64_t sampled_so_far; /* the sum of the samples of the stacks that have got their part */
    uint64_t distributed;    /* the sum of those parts */
};

struct type {
    struct gct_method *frame;
    struct distribution count;
    struct distribution bytes;
    bool is_estimated; /* some sample stands for more or fewer bytes than its own size */
};

struct gct_type_split {
    gct_stack_tree *tree;
    GArray *types; /* of struct type, by the index of its frame */
};

gct_type_split *gct_type_split_new(gct_stack_tree *tree)
{
    assert(tree->weights->len == 0);
    gct_type_split split = {tree, g_array_new(FALSE, TRUE, sizeof(struct type))};
    return g_memdup2(&split, sizeof split);
}

void gct_type_split_free(gct_type_split *split)
{
    g_array_unref(split->types);
    g_free(split);
}

static struct type *type_of(gct_type_split *split, struct gct_method *frame)
{
    if (frame->index >= split->types->len)
        g_array_set_size(split->types, frame->index + 1);
    struct type *type = &g_array_index(split->types, struct type, frame->index);
    type->frame = frame;
    return type;
}

struct gct_stack *gct_push_type(gct_stack_tree *tree, struct gct_stack *stack,
                                struct gct_method *type)
{
    if (!stack || stack == tree->empty)
        stack = gct_push_frame(tree, tree->empty, gct_method_at(tree->methods, GCT_UNKNOWN_SITE));
    /* Drop the runtime's wrappers around its allocator, which would hide the allocating code. */
    while (stack->depth > 1 && stack->method->rank == GCT_SITE_WRAPPER)
        stack = stack->caller;
    return gct_push_frame(tree, stack, type);
}

static struct gct_weight *weight_of(gct_stack_tree *tree, struct gct_stack *stack,
                                    struct gct_method *type)
{
    return gct_stack_weight(tree, gct_push_type(tree, stack, type), 0);
}

const struct gct_stack *gct_type_split_add_sample(gct_type_split *split, struct gct_stack *stack,
                                                  struct gct_method *type, uint64_t size,
                                                  uint64_t bytes)
{
    uint64_t count = size > 0 && size != bytes ? bytes * COUNT_SCALE / size : COUNT_SCALE;
    struct gct_weight *weight = weight_of(split->tree, stack, type);
    weight->count += count;
    weight->amount += bytes;
    struct type *sums = type_of(split, type);
    sums->count.sampled += count;
    sums->bytes.sampled += bytes;
    sums->is_estimated |= size != bytes;
    return weight->stack;
}

void gct_type_split_add_total(gct_type_split *split, const char *type, uint64_t count,
                              uint64_t bytes)
{
    struct type *sums = type_of(split, gct_method_named(split->tree->methods, type));
    sums->count.total += count;
    sums->bytes.total += bytes;
}

/* Returns the part of `whole` that goes to a stack whose samples add up to `sampled`. It rounds the
 * running sum and not each part, so that the rounding errors do not accumulate. */
static uint64_t next_part(struct distribution *distribution, uint64_t sampled, uint64_t whole)
{
    uint64_t before = distribution->distributed;
    distribution->sampled_so_far += sampled;
    long double share = (long double)distribution->sampled_so_far / MAX(distribution->sampled, 1);
    distribution->distributed = share < 1 ? (uint64_t)roundl(share * whole) : whole;
    return distribution->distributed - before;
}

bool gct_type_split_finish(gct_type_split *split)
{
    gct_stack_tree *tree = split->tree;
    bool is_estimated = false;
    for (guint i = 0; i < tree->weights->len; i++) {
        struct gct_weight *weight = gct_weight_at(tree, i);
        struct type *type = type_of(split, weight->stack->method);
        /* If each sample stands only for itself, the samples say nothing about the type's other
         * objects, and must not be scaled up to cover them. */
        uint64_t max_count = type->is_estimated ? UINT64_MAX : type->count.sampled / COUNT_SCALE;
        uint64_t max_bytes = type->is_estimated ? UINT64_MAX : type->bytes.sampled;
        weight->count = next_part(&type->count, weight->count, MIN(max_count, type->count.total));
        weight->amount = next_part(&type->bytes, weight->amount, MIN(max_bytes, type->bytes.total));
        is_estimated |= type->is_estimated;
    }
    for (guint i = 0; i < split->types->len; i++) {
        const struct type *type = &g_array_index(split->types, struct type, i);
        uint64_t count = type->count.total - type->count.distributed;
        uint64_t bytes = type->bytes.total - type->bytes.distributed;
        if (count == 0 && bytes == 0)
            continue;
        struct gct_weight *unsampled = weight_of(tree, NULL, type->frame);
        unsampled->count += count;
        unsampled->amount += bytes;
    }
    gct_type_split_free(split);
    return is_estimated;
}
