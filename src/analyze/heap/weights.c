/* Weighs a snapshot by the paths that hold its objects, or by the stacks that allocated them. */
#include "analyze/heap/weights.h"

#include "analyze/heap/census.h"
#include "analyze/profile/type_split.h"

struct gct_heap_weights gct_weigh_by_path(const gct_graph *graph, const gct_grouping *grouping,
                                          const struct gct_path_labels *labels)
{
    const char *no_root = graph->snapshot->flaw ? labels->unknown_root : labels->no_root;
    gct_stack_tree *tree = gct_stack_tree_new(graph->context->names);
    g_autofree struct gct_stack **stack_of =
        GCT_NEW_ARRAY(struct gct_stack *, grouping->groups->len);
    for (uint32_t i = 0; i < grouping->groups->len; i++) {
        const struct gct_pattern *pattern = gct_pattern_at(grouping->patterns, i);
        if (pattern->parent == GCT_NONE) {
            stack_of[i] =
                gct_push_exported_name(tree, tree->empty, pattern->root ? pattern->root : no_root);
            continue;
        }
        struct gct_stack *above = stack_of[pattern->parent];
        if (pattern->follows_gap)
            above = gct_push_exported_name(tree, above, labels->gap);
        stack_of[i] = gct_push_exported_name(
            tree, above, gct_metadata_type_name(graph->metadata, pattern->type));
        struct gct_weight *weight = gct_stack_weight(tree, stack_of[i], 0);
        weight->count += gct_group_at(grouping, i)->count;
        weight->amount += gct_group_at(grouping, i)->bytes;
    }
    return (struct gct_heap_weights){.stacks = tree};
}

struct gct_heap_weights gct_weigh_by_site(const gct_graph *graph, const gct_live_samples *samples)
{
    gct_stack_tree *tree = gct_stack_tree_new(graph->context->names);
    struct gct_heap_weights weights = {.stacks = tree, .lacks_stacks = true};
    gct_type_split *split = gct_type_split_new(tree);
    for (uint32_t object = 0; object < graph->count; object++) {
        const struct gct_live_sample *sample = gct_sample_of(samples, graph, object);
        if (!sample)
            continue;
        weights.lacks_stacks = false;
        /* The snapshot and the allocation event may round the object's size differently. */
        uint64_t size = graph->sizes[object];
        gct_type_split_add_sample(split, gct_stack_of_id(tree, sample->stack),
                                  gct_method_named(tree->methods, gct_type_name_of(graph, object)),
                                  size, sample->weight == sample->size ? size : sample->weight);
    }
    g_autoptr(gct_census) census = gct_census_of(graph);
    for (guint i = 0; i < census->types->len; i++) {
        const struct gct_type_census *type = gct_census_row(census, i);
        gct_type_split_add_total(split, type->name, type->count, type->bytes);
    }
    weights.is_estimated = gct_type_split_finish(split);
    return weights;
}
