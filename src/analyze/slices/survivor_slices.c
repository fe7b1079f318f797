/* Adds each life to its part and its stack, in the slice of its birth. */
#include "analyze/slices/survivor_slices.h"

#include "analyze/profile/type_split.h"
#include "base/rounding.h"

#define FATE_SUMS 8U

gct_survivor_slices *gct_survivor_slices_new(const gct_names *names, enum gct_allocs_by by,
                                             gct_boundaries *boundaries)
{
    gct_survivor_slices slices = {
        .parts = gct_keyed_array_new(sizeof(struct gct_survivor_part)),
        .tree = gct_stack_tree_new(names),
        .fates = boundaries ? gct_sliced_sums_new(gct_slice_count(boundaries), FATE_SUMS, 2) : NULL,
        .stacks = boundaries ? gct_sliced_sums_new(gct_slice_count(boundaries), 1, 1) : NULL,
        .boundaries = boundaries,
        .addresses = gct_numbering_new(),
        .by = by};
    return g_memdup2(&slices, sizeof slices);
}

void gct_survivor_slices_free(gct_survivor_slices *slices)
{
    gct_numbering_clear(&slices->addresses);
    g_clear_pointer(&slices->stacks, gct_sliced_sums_free);
    g_clear_pointer(&slices->fates, gct_sliced_sums_free);
    gct_stack_tree_free(slices->tree);
    gct_keyed_array_clear(&slices->parts);
    g_free(slices);
}

static uint32_t find_part(gct_survivor_slices *slices, const struct gct_object_life *life)
{
    const struct gct_attribution *code = gct_is_by_code(slices->by) ? life->code : NULL;
    uint32_t type = gct_number(&slices->addresses, (uintptr_t)life->type);
    struct gct_survivor_part *part = gct_keyed_item(
        &slices->parts, gct_pair_key(type, gct_number(&slices->addresses, (uintptr_t)code)));
    *part = (struct gct_survivor_part){life->type, life->code};
    return (uint32_t)(part - &g_array_index(slices->parts.items, struct gct_survivor_part, 0));
}

/* If the stack is unknown, the site stands for it. */
static struct gct_stack *find_stack(const gct_survivor_slices *slices,
                                    const struct gct_object_life *life)
{
    gct_stack_tree *tree = slices->tree;
    struct gct_stack *stack = NULL;
    if (gct_is_by_code(slices->by) && life->stack)
        stack = gct_stack_of_id(tree, life->stack);
    else if (gct_is_by_code(slices->by) && life->code->site)
        stack = gct_push_frame(tree, tree->empty,
                               gct_method_of_location(tree->methods, life->code->site));
    return gct_push_type(tree, stack, gct_method_at(tree->methods, life->type));
}

static void add_life(void *state, const struct gct_object_life *life)
{
    gct_survivor_slices *slices = state;
    const struct gct_fates *fates = &life->fates;
    const uint64_t amounts[FATE_SUMS] = {
        gct_rounded(fates->survived.bytes),  gct_rounded(fates->allocated.bytes),
        gct_rounded(fates->promoted.bytes),  gct_rounded(fates->live.bytes),
        gct_rounded(fates->undecided.bytes), gct_rounded(fates->unproven.bytes),
        gct_rounded(fates->unseen.bytes),    gct_rounded(fates->survived.variance)};
    uint32_t slice =
        slices->boundaries ? gct_slice_at(slices->boundaries, life->birth_ns) : GCT_NONE;
    if (slice != GCT_NONE)
        gct_sliced_sums_add(slices->fates, find_part(slices, life), slice, amounts);
    if (amounts[0] == 0)
        return;
    struct gct_stack *stack = find_stack(slices, life);
    struct gct_weight *weight = gct_stack_weight(slices->tree, stack, 0);
    weight->amount = gct_capped_sum(weight->amount, amounts[0]);
    if (slice != GCT_NONE)
        gct_sliced_sums_add(slices->stacks, stack->index, slice, amounts);
}

struct gct_survivor_options gct_survivor_slices_options(gct_survivor_slices *slices)
{
    return (struct gct_survivor_options){.by = slices->by, .on_life = add_life, .state = slices};
}

void gct_survivor_slices_finish(gct_survivor_slices *slices)
{
    if (!slices->boundaries)
        return;
    gct_sliced_sums_finish(slices->fates);
    gct_sliced_sums_finish(slices->stacks);
}
