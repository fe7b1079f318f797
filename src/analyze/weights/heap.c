#include "analyze/snapshot/births.h"
#include "analyze/snapshot/caveats.h"
#include "analyze/snapshot/census.h"
#include "analyze/snapshot/shapes.h"
#include "analyze/weights/shares.h"

#define NO_ROOT "(held by no root)"

gct_weights *gct_weigh_heap(const gct_snapshots *snapshots, gct_graph *graph,
                            struct gct_result *result)
{
    gct_weights *weights = gct_weights_new(GCT_WEIGH_HEAP, snapshots->subject->names);
    g_autoptr(gct_shapes) shapes = gct_shapes_new(graph->legend);
    g_autoptr(gct_grouping) grouping = gct_group_by_path(shapes, graph, GCT_PATHS_SHORTEST);
    g_autoptr(GPtrArray) stacks = g_ptr_array_new(); /* by shape */
    for (uint32_t i = 0; i < grouping->groups->len; i++) {
        const struct gct_shape *shape = gct_shape_at(shapes, i);
        if (shape->parent == GCT_NONE) {
            g_ptr_array_add(stacks, gct_weights_push_name(weights, &weights->stacks->empty,
                                                          shape->root ? shape->root : NO_ROOT));
            continue;
        }
        struct gct_stack *stack = stacks->pdata[shape->parent];
        if (shape->follows_gap)
            stack = gct_weights_push_name(weights, stack, GCT_ROUTE_GAP);
        stack =
            gct_weights_push_name(weights, stack, gct_legend_type_name(graph->legend, shape->type));
        g_ptr_array_add(stacks, stack);
        struct gct_weight *weight = gct_weight_of(weights, stack, 0);
        weight->count += gct_group_at(grouping, i)->count;
        weight->amount += gct_group_at(grouping, i)->bytes;
    }
    gct_describe_snapshot(snapshots, graph, result);
    return weights;
}

gct_weights *gct_weigh_heap_sites(const gct_snapshots *snapshots, const gct_graph *graph,
                                  struct gct_result *result)
{
    gct_weights *weights = gct_weights_new(GCT_WEIGH_HEAP_SITES, snapshots->subject->names);
    gct_shares *shares = gct_shares_new(weights);
    g_autoptr(gct_births) births = gct_births_follow(snapshots->subject, graph->snapshot);
    uint64_t followed = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        const struct gct_birth *birth = gct_birth_of(births, graph, object);
        if (!birth)
            continue;
        followed++;
        /* The snapshot may round a size differently from the birth. */
        uint64_t size = graph->sizes[object];
        gct_shares_add_sample(shares, gct_stack_of_id(weights->stacks, birth->stack),
                              gct_method_named(weights->frames, gct_type_name_of(graph, object)),
                              size, birth->weight == birth->size ? size : birth->weight);
    }
    g_autoptr(gct_census) census = gct_census_of(graph);
    for (guint i = 0; i < census->types->len; i++) {
        const struct gct_type_census *type = gct_census_row(census, i);
        gct_shares_add_total(shares, type->name, type->count, type->bytes);
    }
    gct_describe_snapshot(snapshots, graph, result);
    if (gct_shares_settle(shares))
        gct_result_add_notice(result, "each type's live objects are exact, and their split by "
                                      "stack is estimated; `record --stacks all` gives exact "
                                      "figures");
    else if (followed == 0)
        gct_result_add_notice(result,
                              "no live object can be followed back to a stack; that takes "
                              "`record --stacks all`, or Mono's `--profile=log:alloc,gcmove`");
    return weights;
}
