/* A tree of names with weights, as a flame graph draws it. */
#ifndef GCT_ANALYZE_PAGE_FLAME_H
#define GCT_ANALYZE_PAGE_FLAME_H

#include "analyze/snapshot/numbering.h"
#include "analyze/table.h"

#define GCT_FLAME_ROOT 0U

enum gct_frame_kind {
    GCT_FRAME_NOTE, /* our words, not the trace's */
    GCT_FRAME_OWN_CODE,
    GCT_FRAME_LIBRARY,
    GCT_FRAME_TYPE,
    GCT_FRAME_ROOT
};

struct gct_flame_node {
    const char *name;
    enum gct_frame_kind kind;
    uint32_t parent; /* comes before it */
    uint32_t depth;
    uint64_t self;
    uint64_t total; /* is not kept up to date until the table is made */
};

typedef struct {
    GArray *nodes;
    struct gct_numbering names;
    struct gct_numbering children; /* by parent and name; the number is that of the node */
} gct_flame;

gct_flame gct_flame_new(void);
void gct_flame_clear(gct_flame *flame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gct_flame, gct_flame_clear)

static inline struct gct_flame_node *gct_flame_at(const gct_flame *flame, uint32_t node)
{
    return &g_array_index(flame->nodes, struct gct_flame_node, node);
}

/* Finds or adds it. Names are compared by address, and must outlive the tree. */
uint32_t gct_flame_child(gct_flame *flame, uint32_t parent, const char *name,
                         enum gct_frame_kind kind);

/* The same for a path of any length: past a limit, one node stands for all the further steps. */
uint32_t gct_flame_step(gct_flame *flame, uint32_t parent, const char *name,
                        enum gct_frame_kind kind);

void gct_flame_weigh(gct_flame *flame, uint32_t node, uint64_t weight);

/* The weight below which a node is left out of a tree that weighs `total`. */
uint64_t gct_flame_least(uint64_t total);

/* `heaviest` lists the nodes before `first_new` that the table has room for, in its order. This
 * brings it up to date with the later nodes, by their `total`, and leaves out those below `least`.
 */
void gct_flame_rank(gct_flame *flame, GArray *heaviest, uint32_t first_new, uint64_t least);

/* Adds a row for each node, the heaviest first. A `parent` is an earlier row, so the table is still
 * a tree when it is cut short. An empty tree adds no table. */
void gct_flame_add_table(gct_flame *flame, const char *key, enum gct_cell_type unit,
                         struct gct_result *result);

#endif
