/* A shortest path from a root to each object, by a search in breadth. Between paths of one length
 * a static wins over other roots, and those over a stack. */
#ifndef GCT_ANALYZE_SNAPSHOT_PATHS_H
#define GCT_ANALYZE_SNAPSHOT_PATHS_H

#include "analyze/snapshot/graph.h"

enum gct_path_choice {
    GCT_PATHS_SHORTEST,
    /* From a stack only where there is no other, so that they stay the same from one snapshot to
     * the next. Under a conservative collector all paths are such. */
    GCT_PATHS_LASTING
};

struct gct_paths {
    uint32_t reached;
    uint32_t *order;   /* the objects reached, each after its parent */
    uint32_t *parents; /* by object: itself if a root holds it, GCT_NONE if nothing does */
    uint16_t *offsets; /* by object: of the reference in its parent. NULL like the graph's */
    struct gct_numbering held; /* the objects that begin a path */
    GArray *holders;           /* by those numbers: the index of the root */
};

/* Frees the graph's offsets. */
struct gct_paths *gct_paths_find(gct_graph *graph, enum gct_path_choice choice);
void gct_paths_free(struct gct_paths *paths);
typedef struct gct_paths gct_paths;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_paths, gct_paths_free)

/* Of an object that is its own parent. */
static inline const struct gct_root *gct_paths_root(const gct_paths *paths, const gct_graph *graph,
                                                    uint32_t object)
{
    return gct_root_at(
        graph, g_array_index(paths->holders, uint32_t, gct_numbering_find(&paths->held, object)));
}

/* The field of its parent that holds the object; NULL if that has no name. */
const char *gct_paths_field(const gct_paths *paths, const gct_graph *graph, uint32_t object);

#endif
