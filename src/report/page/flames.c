/* Builds flame graphs from the weighted stacks of a profile, both upright and inverted. */
#include "report/page/flames.h"

#include "base/arithmetic.h"
#include "report/allocs.h"
#include "report/page/flame_graph.h"

/* The part of a weighted stack that a graph has yet to take in. */
struct path {
    const char *type;              /* the allocated type, or NULL for a CPU sample */
    const struct gct_stack *stack; /* the frames of code */
    uint64_t amount;
    struct gct_stack *node; /* in an inverted graph, the node that the path has reached */
};

static struct gct_stack *push_code(void *flame, struct gct_stack *parent, struct gct_method *method)
{
    enum gct_flame_kind kind = method->rank < GCT_SITE_OWN ? GCT_FLAME_LIBRARY : GCT_FLAME_OWN_CODE;
    if (g_str_equal(method->name, GCT_UNKNOWN_SITE))
        kind = GCT_FLAME_NOTE;
    return gct_flame_push_limited(flame, parent, method->name, kind);
}

static void add_graph(const gct_stack_tree *source, const GArray *paths, const char *key,
                      enum gct_cell_type unit, struct gct_result *result)
{
    g_auto(gct_flame_graph) flame = gct_flame_graph_new();
    g_auto(gct_stack_copier) copier =
        gct_stack_copier_new(source, flame.tree->empty, push_code, &flame);
    for (guint i = 0; i < paths->len; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);
        struct gct_stack *node = gct_copy_stack(&copier, path->stack);
        if (path->type)
            node = gct_flame_push(&flame, node, path->type, GCT_FLAME_TYPE);
        gct_flame_add_weight(&flame, node, path->amount);
    }
    gct_report_flame_graph(&flame, key, unit, result);
}

/* Whether the node is among `shown`, which is sorted by total and then by index. */
static bool is_shown(const gct_flame_graph *flame, const GPtrArray *shown,
                     const struct gct_stack *node)
{
    if (shown->len == 0)
        return false;
    const struct gct_stack *last = shown->pdata[shown->len - 1];
    uint64_t total = gct_flame_bar(flame, node)->total;
    uint64_t last_total = gct_flame_bar(flame, last)->total;
    return total > last_total || (total == last_total && node->index <= last->index);
}

/* Extends each path by its next caller. If a path has no more callers, or its node is too light to
 * be shown, its amount goes to that node and the path is removed. */
static void extend_paths(gct_flame_graph *flame, GArray *paths, const GPtrArray *shown)
{
    guint remaining = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct path path = g_array_index(paths, struct path, i);
        struct gct_stack *next = path.stack->method && is_shown(flame, shown, path.node)
                                     ? push_code(flame, path.node, path.stack->method)
                                     : path.node;
        if (next == path.node)
            gct_flame_add_weight(flame, path.node, path.amount);
        else
            g_array_index(paths, struct path, remaining++) =
                (struct path){NULL, path.stack->caller, path.amount, next};
    }
    g_array_set_size(paths, remaining);
}

/* Stacks that are read from their innermost frame share few nodes, so a whole inverted tree would
 * be huge. This builds one level at a time, and only below the nodes that are heavy enough to be
 * shown. It empties `paths`. */
static void add_inverted_graph(GArray *paths, const char *key, enum gct_cell_type unit,
                               struct gct_result *result)
{
    g_auto(gct_flame_graph) flame = gct_flame_graph_new();
    uint64_t whole = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct path *path = &g_array_index(paths, struct path, i);
        path->node = flame.tree->empty;
        if (path->type)
            path->node = gct_flame_push(&flame, path->node, path->type, GCT_FLAME_TYPE);
        whole = gct_capped_sum(whole, path->amount);
    }
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t first_new = 0; paths->len > 0;) {
        for (guint i = 0; i < paths->len; i++) {
            const struct path *path = &g_array_index(paths, struct path, i);
            struct gct_flame_bar *bar = gct_flame_bar(&flame, path->node);
            bar->total = gct_capped_sum(bar->total, path->amount);
        }
        gct_flame_rank_nodes(&flame, shown, first_new, whole);
        first_new = flame.bars->len;
        extend_paths(&flame, paths, shown);
    }
    gct_report_flame_graph(&flame, key, unit, result);
}

static void add_cpu_graphs(const gct_stack_tree *tree, struct gct_result *result)
{
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        struct path path = {.stack = weight->stack, .amount = weight->count};
        g_array_append_val(paths, path);
    }
    add_graph(tree, paths, "cpu", GCT_CELL_COUNT, result);
    add_inverted_graph(paths, "cpu_inverted", GCT_CELL_COUNT, result);
}

static void add_allocation_graphs(const gct_stack_tree *tree, bool has_stacks,
                                  struct gct_result *result)
{
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        struct path path = {.type = weight->stack->method->name,
                            .stack = has_stacks ? weight->stack->caller : tree->empty,
                            .amount = weight->amount};
        g_array_append_val(paths, path);
    }
    if (has_stacks)
        add_graph(tree, paths, "allocations", GCT_CELL_BYTES, result);
    add_inverted_graph(paths, "allocations_inverted", GCT_CELL_BYTES, result);
}

void gct_report_flames(const struct gct_context *context, const gct_profile *profile,
                       struct gct_result *result)
{
    add_cpu_graphs(profile->cpu.tree, result);
    if (profile->allocations[GCT_ALLOCS_BY_TYPE]->groups->len == 0)
        return;
    bool has_stacks = gct_has_allocation_sites(profile->allocations[GCT_ALLOCS_BY_SITE]);
    add_allocation_graphs(profile->stacks, has_stacks, result);
    if (has_stacks)
        gct_add_allocation_stack_notices(context, profile, result);
}
