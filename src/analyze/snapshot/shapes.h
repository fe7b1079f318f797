/* Groups objects by the shape of their path: its root, and the field and type of each step.
 *
 * Shapes form a tree, which folding keeps small. A step to the same type stays in its shape, and
 * three types that have come before in that order lead back to where they did. So a list or a tree
 * of any size has a few shapes. Past a limit on length, and one on the number of shapes, the middle
 * of a path is left out. */
#ifndef GCT_ANALYZE_SNAPSHOT_SHAPES_H
#define GCT_ANALYZE_SNAPSHOT_SHAPES_H

#include "analyze/snapshot/paths.h"
#include "analyze/snapshot/route.h"

/* A shape comes after its parent. One without a parent is a root, and has no type or objects. */
struct gct_shape {
    uint32_t parent;
    uint32_t type;
    const char *field;
    const char *root; /* NULL, like its kind, for the objects that nothing holds */
    const char *root_kind;
    uint16_t steps;
    bool follows_gap;
};

/* The shapes met so far. They may come from several snapshots of one legend. */
typedef struct gct_shapes gct_shapes;

gct_shapes *gct_shapes_new(const gct_legend *legend);
void gct_shapes_free(gct_shapes *shapes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_shapes, gct_shapes_free)

const struct gct_shape *gct_shape_at(const gct_shapes *shapes, uint32_t shape);

struct gct_group {
    uint64_t bytes;
    uint32_t count;
    uint32_t example; /* the nearest to its root */
    uint32_t example_depth;
    uint32_t depth; /* the objects on the longest of the paths */
    bool repeats;   /* some path comes back to this shape */
};

/* The objects of one snapshot, by shape. */
struct gct_grouping {
    const gct_shapes *shapes;
    uint32_t *shape_of; /* by object */
    GArray *groups;     /* of struct gct_group, by shape */
};

struct gct_grouping *gct_group_by_shape(gct_shapes *shapes, const gct_graph *graph,
                                        const gct_paths *paths);
void gct_grouping_free(struct gct_grouping *grouping);
typedef struct gct_grouping gct_grouping;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_grouping, gct_grouping_free)

/* The same, where the paths themselves are of no further use. */
struct gct_grouping *gct_group_by_path(gct_shapes *shapes, gct_graph *graph,
                                       enum gct_path_choice choice);

static inline struct gct_group *gct_group_at(const gct_grouping *grouping, uint32_t shape)
{
    return &g_array_index(grouping->groups, struct gct_group, shape);
}

/* Both are to be freed. */
gct_route *gct_group_route(const gct_grouping *grouping, uint32_t shape);
gct_route *gct_member_route(const gct_grouping *grouping, uint32_t object);

#endif
