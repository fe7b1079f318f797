#include "analyze/weights/shares.h"

#include <math.h>

/* Until they are settled, counts are in these parts of an object. */
#define PARTS 1024U

/* A total, handed out in whole numbers that add up to it. */
struct portion {
    uint64_t total;
    uint64_t sampled;
    uint64_t sampled_so_far;
    uint64_t handed_out;
};

struct type {
    struct gct_method *frame;
    struct portion count;
    struct portion bytes;
    bool is_estimated; /* some sample stands for more or less than itself */
};

struct gct_shares {
    gct_weights *weights;
    GArray *types; /* of struct type, by the index of its frame */
};

gct_shares *gct_shares_new(gct_weights *weights)
{
    gct_shares shares = {weights, g_array_new(FALSE, TRUE, sizeof(struct type))};
    return g_memdup2(&shares, sizeof shares);
}

static struct type *type_of(gct_shares *shares, struct gct_method *frame)
{
    if (frame->index >= shares->types->len)
        g_array_set_size(shares->types, frame->index + 1);
    struct type *type = &g_array_index(shares->types, struct type, frame->index);
    type->frame = frame;
    return type;
}

static struct gct_weight *weight_of(gct_weights *weights, struct gct_stack *stack,
                                    struct gct_method *type)
{
    if (!stack || !stack->method)
        stack = gct_weights_push_name(weights, &weights->stacks->empty, GCT_UNKNOWN_SITE);
    /* The runtime's own ways into its allocator would hide the code that asked. */
    while (stack->depth > 1 && stack->method->rank == GCT_SITE_WRAPPER)
        stack = stack->caller;
    return gct_weight_of(weights, gct_push_frame(weights->stacks, stack, type), 0);
}

void gct_shares_add_sample(gct_shares *shares, struct gct_stack *stack, struct gct_method *type,
                           uint64_t size, uint64_t bytes)
{
    uint64_t count = size > 0 && size != bytes ? bytes * PARTS / size : PARTS;
    struct gct_weight *weight = weight_of(shares->weights, stack, type);
    weight->count += count;
    weight->amount += bytes;
    struct type *sums = type_of(shares, type);
    sums->count.sampled += count;
    sums->bytes.sampled += bytes;
    sums->is_estimated |= size != bytes;
}

void gct_shares_add_total(gct_shares *shares, const char *type, uint64_t count, uint64_t bytes)
{
    struct type *sums = type_of(shares, gct_method_named(shares->weights->frames, type));
    sums->count.total += count;
    sums->bytes.total += bytes;
}

/* Rounds the running sum and not each part, so that the errors do not add up. */
static uint64_t hand_out(struct portion *portion, uint64_t sampled, uint64_t all)
{
    uint64_t before = portion->handed_out;
    portion->sampled_so_far += sampled;
    long double share = (long double)portion->sampled_so_far / MAX(portion->sampled, 1);
    portion->handed_out = share < 1 ? (uint64_t)roundl(share * all) : all;
    return portion->handed_out - before;
}

bool gct_shares_settle(gct_shares *shares)
{
    gct_weights *weights = shares->weights;
    bool is_estimated = false;
    for (guint i = 0; i < weights->all->len; i++) {
        struct gct_weight *weight = weights->all->pdata[i];
        struct type *type = type_of(shares, weight->stack->method);
        /* Samples that stand only for themselves say nothing about the other objects. */
        uint64_t count = type->is_estimated ? UINT64_MAX : type->count.sampled / PARTS;
        uint64_t bytes = type->is_estimated ? UINT64_MAX : type->bytes.sampled;
        weight->count = hand_out(&type->count, weight->count, MIN(count, type->count.total));
        weight->amount = hand_out(&type->bytes, weight->amount, MIN(bytes, type->bytes.total));
        is_estimated |= type->is_estimated;
    }
    for (guint i = 0; i < shares->types->len; i++) {
        const struct type *type = &g_array_index(shares->types, struct type, i);
        uint64_t count = type->count.total - type->count.handed_out;
        uint64_t bytes = type->bytes.total - type->bytes.handed_out;
        if (count == 0 && bytes == 0)
            continue;
        struct gct_weight *rest = weight_of(weights, NULL, type->frame);
        rest->count += count;
        rest->amount += bytes;
    }
    g_array_unref(shares->types);
    g_free(shares);
    return is_estimated;
}
