/* Reduces a dominator tree to patterns, and adds up the bytes that sets of patterns retain. */
#include "analyze/heap/pattern_dominators.h"

struct node {
    uint32_t parent; /* GCT_NONE at the top */
    uint32_t pattern;
    uint64_t retained;
};

/* An object whose subtree contains the current position. */
struct ancestor {
    uint32_t end;
    uint32_t node;
};

gct_pattern_dominators *gct_pattern_dominators_new(const gct_dominators *tree,
                                                   const gct_grouping *grouping)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(struct node));
    struct gct_numbering numbers = gct_numbering_new(); /* of the nodes, by parent and pattern */
    uint32_t pattern_count = grouping->groups->len;
    /* An object is skipped if one of its own pattern dominates it, since that one retains it too.
     * So the stack holds at most one object of each pattern. */
    g_autofree uint32_t *counted_until = GCT_NEW_ARRAY0(uint32_t, pattern_count);
    g_autofree struct ancestor *stack = GCT_NEW_ARRAY(struct ancestor, pattern_count);
    struct ancestor *top = stack;
    *top = (struct ancestor){tree->count, GCT_NONE};
    for (uint32_t position = 0; position < tree->count; position++) {
        __builtin_prefetch(&grouping->pattern_of[tree->objects[MIN(
            position + 2 * GCT_PREFETCH_DISTANCE, tree->count)]]);
        uint32_t pattern = grouping->pattern_of[tree->objects[position]];
        if (position < counted_until[pattern])
            continue;
        counted_until[pattern] = tree->ends[position];
        while (top->end <= position)
            top--;
        uint32_t node = gct_number(&numbers, gct_pair_key(top->node, pattern));
        if (node == nodes->len)
            g_array_append_vals(nodes, &(struct node){top->node, pattern, 0}, 1);
        g_array_index(nodes, struct node, node).retained += gct_retained_at(tree, position);
        *++top = (struct ancestor){tree->ends[position], node};
    }
    gct_numbering_clear(&numbers);
    for (uint32_t pattern = 0; pattern < pattern_count; pattern++) {
        struct node unreached = {GCT_NONE, pattern, gct_group_at(grouping, pattern)->bytes};
        if (!gct_pattern_at(grouping->patterns, pattern)->root)
            g_array_append_val(nodes, unreached);
    }
    return nodes;
}

static uint32_t set_of_node(const struct node *node, const uint32_t *set_of, uint32_t pattern_count)
{
    return node->pattern < pattern_count ? set_of[node->pattern] : GCT_NONE;
}

uint64_t *gct_retained_by_patterns(const gct_pattern_dominators *dominators, const uint32_t *set_of,
                                   uint32_t pattern_count, uint32_t set_count)
{
    uint64_t *retained = GCT_NEW_ARRAY0(uint64_t, set_count);
    const struct node *nodes = (const void *)dominators->data;
    for (guint i = 0; i < dominators->len; i++) {
        uint32_t set = set_of_node(&nodes[i], set_of, pattern_count);
        if (set == GCT_NONE)
            continue;
        uint32_t above = nodes[i].parent;
        while (above != GCT_NONE && set_of_node(&nodes[above], set_of, pattern_count) != set)
            above = nodes[above].parent;
        if (above == GCT_NONE)
            retained[set] += nodes[i].retained;
    }
    return retained;
}
