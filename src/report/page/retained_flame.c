/* Copies the tree of retained bytes into a flame graph, and puts its markers into words. */
#include "report/page/retained_flame.h"

#include "report/heap_snapshot.h"
#include "report/page/flame_graph.h"

static struct gct_stack *push_bar(gct_flame_graph *flame, struct gct_stack *parent,
                                  const gct_snapshot_results *heap, const struct gct_stack *stack)
{
    static const char *const marker_names[GCT_MARKERS] = {[GCT_MARKER_SEVERAL_ROOTS] =
                                                              "(several roots)",
                                                          [GCT_MARKER_REPEATS] = "(and so on)",
                                                          [GCT_MARKER_TOO_DEEP] = "(deeper)"};
    enum gct_retained_marker marker = gct_marker_of(heap->retained_tree, stack);
    if (marker == GCT_MARKER_NO_ROOT)
        return gct_flame_push(flame, parent, gct_no_root_text(heap->chosen), GCT_FLAME_NOTE);
    if (marker < GCT_MARKERS)
        return gct_flame_push(flame, parent, marker_names[marker], GCT_FLAME_NOTE);
    return gct_flame_push(flame, parent, stack->method->name,
                          stack->depth == 1 ? GCT_FLAME_GC_ROOT : GCT_FLAME_TYPE);
}

void gct_report_retained_flame(const gct_snapshot_results *heap, struct gct_result *result)
{
    const gct_stack_tree *tree = heap->retained_tree->stacks;
    g_auto(gct_flame_graph) flame = gct_flame_graph_new();
    g_autofree struct gct_stack **bars = GCT_NEW_ARRAY(struct gct_stack *, tree->stacks->len);
    bars[0] = flame.tree->empty;
    for (guint i = 1; i < tree->stacks->len; i++) {
        const struct gct_stack *stack = tree->stacks->pdata[i];
        bars[i] = push_bar(&flame, bars[stack->caller->index], heap, stack);
    }
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        gct_flame_add_weight(&flame, bars[weight->stack->index], weight->amount);
    }
    gct_report_flame_graph(&flame, "retained", GCT_CELL_BYTES, result);
}
