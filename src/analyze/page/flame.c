/* Builds the tree of a flame graph, and turns its heaviest nodes into a table. */
#include "analyze/page/flame.h"

#include "analyze/page/page.h"

#define MAX_DEPTH 128U
#define MAX_ROWS 16384U
#define LEAST_PART 100000U /* of the whole */

gct_flame gct_flame_new(void)
{
    gct_flame flame = {g_array_new(FALSE, FALSE, sizeof(struct gct_flame_node)),
                       gct_numbering_new(), gct_numbering_new()};
    gct_flame_child(&flame, GCT_NONE, "all", GCT_FRAME_NOTE);
    return flame;
}

void gct_flame_clear(gct_flame *flame)
{
    gct_numbering_clear(&flame->children);
    gct_numbering_clear(&flame->names);
    g_array_unref(flame->nodes);
}

uint32_t gct_flame_child(gct_flame *flame, uint32_t parent, const char *name,
                         enum gct_frame_kind kind)
{
    uint32_t node = gct_number(&flame->children,
                               gct_pair_key(parent, gct_number(&flame->names, (uintptr_t)name)));
    if (node == flame->nodes->len) {
        uint32_t depth = parent == GCT_NONE ? 0 : gct_flame_at(flame, parent)->depth + 1;
        g_array_append_vals(flame->nodes, &(struct gct_flame_node){name, kind, parent, depth, 0, 0},
                            1);
    }
    return node;
}

uint32_t gct_flame_step(gct_flame *flame, uint32_t parent, const char *name,
                        enum gct_frame_kind kind)
{
    uint32_t depth = gct_flame_at(flame, parent)->depth;
    if (depth > MAX_DEPTH)
        return parent;
    return depth == MAX_DEPTH ? gct_flame_child(flame, parent, "(deeper)", GCT_FRAME_NOTE)
                              : gct_flame_child(flame, parent, name, kind);
}

void gct_flame_weigh(gct_flame *flame, uint32_t node, uint64_t weight)
{
    gct_flame_at(flame, node)->self = gct_capped_sum(gct_flame_at(flame, node)->self, weight);
}

uint64_t gct_flame_least(uint64_t total)
{
    return MAX(total / LEAST_PART, 1);
}

static void add_up(gct_flame *flame)
{
    for (uint32_t i = 0; i < flame->nodes->len; i++)
        gct_flame_at(flame, i)->total = gct_flame_at(flame, i)->self;
    for (uint32_t i = flame->nodes->len; i-- > 1;) {
        struct gct_flame_node *parent = gct_flame_at(flame, gct_flame_at(flame, i)->parent);
        parent->total = gct_capped_sum(parent->total, gct_flame_at(flame, i)->total);
    }
}

static int compare_totals(const void *left, const void *right, void *flame)
{
    return gct_order(gct_flame_at(flame, *(const uint32_t *)right)->total,
                     gct_flame_at(flame, *(const uint32_t *)left)->total);
}

/* The sort is stable, so a parent stays before a child of the same weight. */
void gct_flame_rank(gct_flame *flame, GArray *heaviest, uint32_t first_new, uint64_t least)
{
    for (uint32_t node = first_new; node < flame->nodes->len; node++)
        if (gct_flame_at(flame, node)->total >= least)
            g_array_append_val(heaviest, node);
    g_array_sort_with_data(heaviest, compare_totals, flame);
    g_array_set_size(heaviest, MIN(heaviest->len, MAX_ROWS));
}

void gct_flame_add_table(gct_flame *flame, const char *key, enum gct_cell_type unit,
                         struct gct_result *result)
{
    static const char *const kinds[] = {[GCT_FRAME_NOTE] = "note",
                                        [GCT_FRAME_OWN_CODE] = "own",
                                        [GCT_FRAME_LIBRARY] = "library",
                                        [GCT_FRAME_TYPE] = "type",
                                        [GCT_FRAME_ROOT] = "root"};
    static const struct gct_column columns[] = {
        {"parent", NULL}, {"total", NULL}, {"self", NULL}, {"name", NULL}, {"kind", NULL}};
    add_up(flame);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    gct_flame_rank(flame, order, 0, gct_flame_least(gct_flame_at(flame, GCT_FLAME_ROOT)->total));
    if (order->len == 0)
        return;
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){key, NULL}, columns,
                                                   G_N_ELEMENTS(columns));
    struct gct_numbering rows = gct_numbering_new();
    for (guint row = 0; row < order->len; row++) {
        uint32_t index = g_array_index(order, uint32_t, row);
        const struct gct_flame_node *node = gct_flame_at(flame, index);
        gct_numbering_add(&rows, index);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       row ? GCT_CELL(ID, u, gct_numbering_find(&rows, node->parent)) : GCT_NO_CELL,
                       {unit, {.u = node->total}},
                       {unit, {.u = node->self}},
                       gct_text_cell(node->name),
                       gct_text_cell(kinds[node->kind])});
    }
    gct_numbering_clear(&rows);
}
