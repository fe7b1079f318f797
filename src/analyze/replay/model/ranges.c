/* Implements the set of address ranges, and keeps its cache in step with its tree. */
#include "analyze/replay/model/ranges.h"

#define FIRST_CELLS 1024
#define CELLS_PER_MEMBER 4

static int compare_starts(const void *left, const void *right, void *unused)
{
    (void)unused;
    return gct_compare_keys(left, right);
}

static void new_cache(struct gct_range_set *set, size_t cells)
{
    g_free((void *)set->cache);
    set->cache = g_new0(struct gct_address_range *, cells);
    set->cells = cells;
}

void gct_range_set_init(struct gct_range_set *set, GDestroyNotify free_member)
{
    *set = (struct gct_range_set){.tree = g_tree_new_full(compare_starts, NULL, NULL, free_member)};
    new_cache(set, FIRST_CELLS);
}

void gct_range_set_clear(struct gct_range_set *set)
{
    g_tree_unref(set->tree);
    g_free((void *)set->cache);
}

void gct_range_set_add(struct gct_range_set *set, struct gct_address_range *member)
{
    g_tree_insert(set->tree, &member->start, member);
    if ((size_t)g_tree_nnodes(set->tree) * CELLS_PER_MEMBER > set->cells)
        new_cache(set, 2 * set->cells);
    *gct_range_set_cell(set, member->start) = member;
}

void gct_range_set_remove(struct gct_range_set *set, struct gct_address_range *member)
{
    uint64_t cells = MIN(member->size / GCT_CACHE_SPAN_BYTES + 2, set->cells);
    for (uint64_t i = 0; i < cells; i++) {
        struct gct_address_range **cell =
            gct_range_set_cell(set, member->start + i * GCT_CACHE_SPAN_BYTES);
        if (*cell == member)
            *cell = NULL;
    }
    uint64_t start = member->start;
    g_tree_remove(set->tree, &start);
}

void gct_range_set_remove_overlapping(struct gct_range_set *set, struct gct_address_range range)
{
    for (struct gct_address_range *member = NULL; (member = gct_range_set_overlapping(set, range));)
        gct_range_set_remove(set, member);
}

void *gct_range_set_last_up_to(const struct gct_range_set *set, uint64_t start)
{
    GTreeNode *after = g_tree_upper_bound(set->tree, &start);
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(set->tree);
    return node ? g_tree_node_value(node) : NULL;
}

void *gct_range_set_first_from(const struct gct_range_set *set, uint64_t start)
{
    GTreeNode *node = g_tree_lower_bound(set->tree, &start);
    return node ? g_tree_node_value(node) : NULL;
}

void *gct_range_set_overlapping(const struct gct_range_set *set, struct gct_address_range range)
{
    struct gct_address_range *last =
        range.size > 0 ? gct_range_set_last_up_to(set, gct_range_end(range) - 1) : NULL;
    return last && gct_range_end(*last) > range.start ? last : NULL;
}

void *gct_range_set_find_in_tree(const struct gct_range_set *set, uint64_t address)
{
    struct gct_address_range *last = gct_range_set_last_up_to(set, address);
    if (!last || !gct_range_contains(*last, address))
        return NULL;
    *gct_range_set_cell(set, address) = last;
    return last;
}
