#include "analyze/model/extents.h"

#define FIRST_CELLS 1024
#define CELLS_A_MEMBER 4

int gct_compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static int compare_starts(const void *left, const void *right, void *unused)
{
    (void)unused;
    return gct_compare_addresses(left, right);
}

static void new_cache(struct gct_extents *set, size_t cells)
{
    g_free((void *)set->cache);
    set->cache = g_new0(struct gct_extent *, cells);
    set->cells = cells;
}

void gct_extents_init(struct gct_extents *set, GDestroyNotify free_member)
{
    *set = (struct gct_extents){.tree = g_tree_new_full(compare_starts, NULL, NULL, free_member)};
    new_cache(set, FIRST_CELLS);
}

void gct_extents_clear(struct gct_extents *set)
{
    g_tree_unref(set->tree);
    g_free((void *)set->cache);
}

void gct_extents_add(struct gct_extents *set, struct gct_extent *member)
{
    g_tree_insert(set->tree, &member->start, member);
    if ((size_t)g_tree_nnodes(set->tree) * CELLS_A_MEMBER > set->cells)
        new_cache(set, 2 * set->cells);
    *gct_extents_cell(set, member->start) = member;
}

void gct_extents_remove(struct gct_extents *set, struct gct_extent *member)
{
    uint64_t cells = MIN(member->size / GCT_EXTENT_CELL_BYTES + 2, set->cells);
    for (uint64_t i = 0; i < cells; i++) {
        struct gct_extent **cell = gct_extents_cell(set, member->start + i * GCT_EXTENT_CELL_BYTES);
        if (*cell == member)
            *cell = NULL;
    }
    uint64_t start = member->start;
    g_tree_remove(set->tree, &start);
}

void gct_extents_remove_overlapping(struct gct_extents *set, struct gct_extent range)
{
    for (struct gct_extent *member = NULL; (member = gct_extents_overlapping(set, range));)
        gct_extents_remove(set, member);
}

void *gct_extents_last_up_to(const struct gct_extents *set, uint64_t start)
{
    GTreeNode *after = g_tree_upper_bound(set->tree, &start);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(set->tree);
    return node ? g_tree_node_value(node) : NULL;
}

void *gct_extents_first_from(const struct gct_extents *set, uint64_t start)
{
    GTreeNode *node = g_tree_lower_bound(set->tree, &start);
    return node ? g_tree_node_value(node) : NULL;
}

void *gct_extents_overlapping(const struct gct_extents *set, struct gct_extent range)
{
    struct gct_extent *last =
        range.size > 0 ? gct_extents_last_up_to(set, gct_extent_end(range) - 1) : NULL;
    return last && gct_extent_end(*last) > range.start ? last : NULL;
}

void *gct_extents_find_slowly(const struct gct_extents *set, uint64_t address)
{
    struct gct_extent *last = gct_extents_last_up_to(set, address);
    if (!last || !gct_extent_has(*last, address))
        return NULL;
    *gct_extents_cell(set, address) = last;
    return last;
}
