/* Builds the tree of a flame graph, and chooses the nodes that its table shows. */
#include "report/page/flame_graph.h"

#include "base/arithmetic.h"
#include "report/source_cells.h"

#define MAX_DEPTH 128U
#define MAX_ROWS 16384U

/* A node is left out if its total is less than the weight of the whole graph divided by this. */
#define MIN_SHARE_DIVISOR 100000U

gct_flame_graph gct_flame_graph_new(void)
{
    gct_flame_graph flame = {gct_stack_tree_new(NULL),
                             g_array_new(FALSE, FALSE, sizeof(struct gct_flame_bar))};
    g_array_append_vals(flame.bars, &(struct gct_flame_bar){.kind = GCT_FLAME_NOTE}, 1);
    return flame;
}

void gct_flame_graph_clear(gct_flame_graph *flame)
{
    g_array_unref(flame->bars);
    gct_stack_tree_free(flame->tree);
}

struct gct_stack *gct_flame_push(gct_flame_graph *flame, struct gct_stack *parent, const char *name,
                                 enum gct_flame_kind kind)
{
    gct_stack_tree *tree = flame->tree;
    struct gct_stack *node = gct_push_frame(tree, parent, gct_method_at(tree->methods, name));
    if (node->index == flame->bars->len)
        g_array_append_vals(flame->bars, &(struct gct_flame_bar){.kind = kind}, 1);
    return node;
}

struct gct_stack *gct_flame_push_limited(gct_flame_graph *flame, struct gct_stack *parent,
                                         const char *name, enum gct_flame_kind kind)
{
    if (parent->depth > MAX_DEPTH)
        return parent;
    return parent->depth == MAX_DEPTH ? gct_flame_push(flame, parent, "(deeper)", GCT_FLAME_NOTE)
                                      : gct_flame_push(flame, parent, name, kind);
}

void gct_flame_add_weight(gct_flame_graph *flame, struct gct_stack *node, uint64_t amount)
{
    struct gct_weight *weight = gct_stack_weight(flame->tree, node, 0);
    weight->amount = gct_capped_sum(weight->amount, amount);
}

static void compute_totals(const gct_flame_graph *flame)
{
    const GPtrArray *nodes = flame->tree->stacks;
    for (guint i = 0; i < nodes->len; i++)
        gct_flame_bar(flame, nodes->pdata[i])->total = gct_stack_amount(nodes->pdata[i]);
    for (guint i = nodes->len; i-- > 1;) {
        const struct gct_stack *node = nodes->pdata[i];
        struct gct_flame_bar *parent = gct_flame_bar(flame, node->caller);
        parent->total = gct_capped_sum(parent->total, gct_flame_bar(flame, node)->total);
    }
}

static int compare_totals(const void *left, const void *right, void *flame)
{
    return gct_order(gct_flame_bar(flame, *(struct gct_stack *const *)right)->total,
                     gct_flame_bar(flame, *(struct gct_stack *const *)left)->total);
}

void gct_flame_rank_nodes(const gct_flame_graph *flame, GPtrArray *shown, size_t first_new,
                          uint64_t whole)
{
    const GPtrArray *nodes = flame->tree->stacks;
    for (size_t i = first_new; i < nodes->len; i++)
        if (gct_flame_bar(flame, nodes->pdata[i])->total >= MAX(whole / MIN_SHARE_DIVISOR, 1))
            g_ptr_array_add(shown, nodes->pdata[i]);
    /* The sort is stable, so a parent stays before a child that has the same total. */
    g_ptr_array_sort_with_data(shown, compare_totals, (void *)flame);
    g_ptr_array_set_size(shown, (gint)MIN(shown->len, MAX_ROWS));
}

struct gct_cell gct_flame_kind_cell(enum gct_flame_kind kind)
{
    static const char *const kinds[] = {[GCT_FLAME_NOTE] = "note",
                                        [GCT_FLAME_OWN_CODE] = "own",
                                        [GCT_FLAME_LIBRARY] = "library",
                                        [GCT_FLAME_TYPE] = "type",
                                        [GCT_FLAME_GC_ROOT] = "root"};
    return gct_text_cell(kinds[kind]);
}

void gct_report_flame_graph(gct_flame_graph *flame, const char *key, enum gct_cell_type unit,
                            struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"parent", NULL}, {"total", NULL}, {"self", NULL}, {"name", NULL},
        {"kind", NULL},   {"file", NULL},  {"line", NULL}, {"line_total", NULL}};
    compute_totals(flame);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    gct_flame_rank_nodes(flame, shown, 0, gct_flame_bar(flame, flame->tree->empty)->total);
    if (shown->len == 0)
        return;
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){key, NULL}, columns,
                                                   G_N_ELEMENTS(columns));
    uint32_t *row_of_node = g_new0(uint32_t, flame->bars->len);
    for (guint row = 0; row < shown->len; row++) {
        const struct gct_stack *node = shown->pdata[row];
        const struct gct_flame_bar *bar = gct_flame_bar(flame, node);
        row_of_node[node->index] = row;
        gct_table_add_row(
            table,
            (struct gct_cell[]){node->caller ? GCT_CELL(ID, u, row_of_node[node->caller->index])
                                             : GCT_NO_CELL,
                                {unit, {.u = bar->total}},
                                {unit, {.u = gct_stack_amount(node)}},
                                gct_text_cell(node->method ? node->method->name : "all"),
                                gct_flame_kind_cell(bar->kind),
                                gct_file_cell(bar->line),
                                gct_line_cell(bar->line),
                                bar->line && bar->line_total < bar->total
                                    ? (struct gct_cell){unit, {.u = bar->line_total}}
                                    : GCT_NO_CELL});
    }
    g_free(row_of_node);
}
