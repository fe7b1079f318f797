#include "analyze/page/flame.h"
#include "analyze/page/flames.h"
#include "analyze/snapshot/dominators.h"
#include "analyze/snapshot/paths.h"

/* For an object that no other one dominates. */
static uint32_t node_of_holder(gct_flame *flame, const gct_graph *graph, const gct_paths *paths,
                               uint32_t object)
{
    if (paths->parents[object] == object)
        return gct_flame_child(flame, GCT_FLAME_ROOT, gct_paths_root(paths, graph, object)->label,
                               GCT_FRAME_ROOT);
    return gct_flame_child(flame, GCT_FLAME_ROOT,
                           paths->parents[object] == GCT_NONE ? "(no root)" : "(several roots)",
                           GCT_FRAME_NOTE);
}

/* Whether the step to this node has come twice before on its way from the root. */
static bool repeats(const gct_flame *flame, uint32_t node)
{
    const struct gct_flame_node *last = gct_flame_at(flame, node);
    const char *from = gct_flame_at(flame, last->parent)->name;
    unsigned count = 0;
    for (const struct gct_flame_node *step = last; step->depth > 1;
         step = gct_flame_at(flame, step->parent))
        count += step->name == last->name && gct_flame_at(flame, step->parent)->name == from;
    return count > 2;
}

/* Below such a node, objects go by their type alone. */
static bool is_rest(const gct_flame *flame, uint32_t node)
{
    return gct_flame_at(flame, node)->kind == GCT_FRAME_NOTE &&
           gct_flame_at(flame, node)->depth > 1;
}

/* The node for what an object of this type dominates. A list or a tree of one type is one node, and
 * one of several types ends in a rest once its pattern shows. */
static uint32_t descend(gct_flame *flame, GHashTable *repeating, uint32_t above, const char *type)
{
    if (is_rest(flame, above) || gct_flame_at(flame, above)->name == type)
        return above;
    uint32_t known = flame->nodes->len;
    uint32_t node = gct_flame_step(flame, above, type, GCT_FRAME_TYPE);
    if (node == known && repeats(flame, node))
        g_hash_table_add(repeating, GUINT_TO_POINTER(node));
    return g_hash_table_contains(repeating, GUINT_TO_POINTER(node))
               ? gct_flame_child(flame, above, "(and so on)", GCT_FRAME_NOTE)
               : node;
}

struct dominator {
    uint32_t end;
    uint32_t node;
};

void gct_add_retained_flame(gct_graph *graph, struct gct_result *result)
{
    g_auto(gct_flame) flame = gct_flame_new();
    g_autoptr(gct_paths) paths = gct_paths_find(graph, GCT_PATHS_LASTING);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    g_autoptr(GHashTable) repeating = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct dominator));
    for (uint32_t place = 0; place < tree->count; place++) {
        while (open->len > 0 && g_array_index(open, struct dominator, open->len - 1).end <= place)
            g_array_set_size(open, open->len - 1);
        uint32_t object = tree->objects[place];
        const char *type = gct_type_name_of(graph, object);
        uint32_t above = open->len > 0 ? g_array_index(open, struct dominator, open->len - 1).node
                                       : node_of_holder(&flame, graph, paths, object);
        uint32_t node = descend(&flame, repeating, above, type);
        if (node != above)
            g_array_append_vals(open, &(struct dominator){tree->ends[place], node}, 1);
        if (is_rest(&flame, node))
            node = gct_flame_child(&flame, node, type, GCT_FRAME_TYPE);
        gct_flame_weigh(&flame, node, graph->sizes[object]);
    }
    for (uint32_t object = 0; object < graph->count; object++) {
        if (paths->parents[object] != GCT_NONE)
            continue;
        uint32_t node = gct_flame_child(&flame, node_of_holder(&flame, graph, paths, object),
                                        gct_type_name_of(graph, object), GCT_FRAME_TYPE);
        gct_flame_weigh(&flame, node, graph->sizes[object]);
    }
    gct_flame_add_table(&flame, "retained", GCT_CELL_BYTES, result);
}
