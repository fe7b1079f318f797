/* A flame graph: a weighted tree of stacks, in which each node also has a kind that decides its
 * colour. This module limits the tree's depth, and turns its heaviest nodes into a table. */
#ifndef GCT_REPORT_PAGE_FLAME_GRAPH_H
#define GCT_REPORT_PAGE_FLAME_GRAPH_H

#include "analyze/profile/stack_tree.h"
#include "report/table.h"

enum gct_flame_kind {
    GCT_FLAME_NOTE, /* a remark of ours, such as "(deeper)", and not a name from the trace */
    GCT_FLAME_OWN_CODE,
    GCT_FLAME_LIBRARY,
    GCT_FLAME_TYPE,
    GCT_FLAME_GC_ROOT
};

typedef struct {
    gct_stack_tree *tree; /* its empty stack is the bar "all" */
    GArray *bars;         /* of struct gct_flame_bar, by the index of the stack */
} gct_flame_graph;

struct gct_flame_bar {
    enum gct_flame_kind kind;
    uint64_t total; /* of the node and all its descendants; set when the table is made */
    /* Of the lines of code that the node stands for, the heaviest one, or NULL. */
    const struct gct_location *line;
    uint64_t line_total;
};

gct_flame_graph gct_flame_graph_new(void);
void gct_flame_graph_clear(gct_flame_graph *flame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_flame_graph, gct_flame_graph_clear)

static inline struct gct_flame_bar *gct_flame_bar(const gct_flame_graph *flame,
                                                  const struct gct_stack *node)
{
    return &g_array_index(flame->bars, struct gct_flame_bar, node->index);
}

/* Returns the child of `parent` with this name, and adds it if it is new. The text of the name must
 * stay at its address, unchanged, while the graph is being built. */
struct gct_stack *gct_flame_push(gct_flame_graph *flame, struct gct_stack *parent, const char *name,
                                 enum gct_flame_kind kind);

/* Works like gct_flame_push, for a path that may be very long. Past a limit of depth, one node
 * named "(deeper)" stands for all further steps. */
struct gct_stack *gct_flame_push_limited(gct_flame_graph *flame, struct gct_stack *parent,
                                         const char *name, enum gct_flame_kind kind);

/* Adds to the node's own weight. */
void gct_flame_add_weight(gct_flame_graph *flame, struct gct_stack *node, uint64_t amount);

/* This function serves a graph that is built one level at a time. `shown` lists the nodes that the
 * table would show, heaviest first, among those with an index below `first_new`. This adds the
 * later nodes by their `total`, and drops those that do not fit. `whole` is the weight of the whole
 * graph. */
void gct_flame_rank_nodes(const gct_flame_graph *flame, GPtrArray *shown, size_t first_new,
                          uint64_t whole);

struct gct_cell gct_flame_kind_cell(enum gct_flame_kind kind);

/* Adds a table with a row for each node, heaviest first. A row's `parent` is always an earlier row,
 * so the table is still a tree if its end is cut off. A graph without weight adds no table. */
void gct_report_flame_graph(gct_flame_graph *flame, const char *key, enum gct_cell_type unit,
                            struct gct_result *result);

#endif
