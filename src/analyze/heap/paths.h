/* Finds a shortest path from a root to each object, with a breadth-first search.
 *
 * The object before another on its path is that object's parent. Among paths of the same length,
 * one from a static field is preferred, and one from a stack comes last. Three sorts of root get
 * only the objects that all roots before them have left: the queue of finalizers, whose objects are
 * garbage, then the runtime's bookkeeping, and then the conditional roots.
 *
 * If a language has named its variables, they get all the objects that they reach. A shorter path
 * would start in the runtime's own data, and mean nothing to the user.
 *
 * A stack that points both to a container and to the object that owns it reaches the container
 * through that owner, although that path is longer. */
#ifndef GCT_ANALYZE_HEAP_PATHS_H
#define GCT_ANALYZE_HEAP_PATHS_H

#include "analyze/heap/graph.h"

enum gct_path_choice {
    GCT_PATHS_SHORTEST,
    /* A path starts at a stack only if no other strong root reaches the object. A stack holds
     * whatever its thread is working on, so this keeps paths the same from one snapshot to the
     * next. It is always done for a conservative collector, where many stack roots are false. */
    GCT_PATHS_STABLE
};

typedef struct gct_paths {
    uint32_t reached;  /* the number of objects that have a path */
    uint32_t *order;   /* those objects, each after its parent */
    uint32_t *parents; /* by object: itself if its path starts there, GCT_NONE if it has no path */
    uint16_t *offsets; /* by object: where its parent refers to it; NULL if the graph has none */
    /* For each object at which a path starts, a pointer to the root that holds it. */
    gct_keyed_array starts;
} gct_paths;

gct_paths *gct_paths_find(const gct_graph *graph, enum gct_path_choice choice);
void gct_paths_free(gct_paths *paths);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_paths, gct_paths_free)

/* Frees the arrays that have an item for each object. Only gct_paths_root works afterwards. */
void gct_paths_keep_only_starts(gct_paths *paths);

/* Returns the root if the object's path starts at the object itself, and otherwise NULL. */
const struct gct_root *gct_paths_root(const gct_paths *paths, uint32_t object);

/* Stands in for the field of an ambiguous reference. Compare with it by address. */
extern const char gct_ambiguous_field[];

/* Returns the name of the parent's field that refers to the object, or NULL if it has no name. If
 * the parent is the object's key in a weak table, the name says so, and which table that is. */
const char *gct_paths_field(const gct_paths *paths, const gct_graph *graph, uint32_t object);

/* Does the same for any reference of `from`. The paths serve only to name a weak table. */
const char *gct_reference_field(const gct_paths *paths, const gct_graph *graph, uint32_t from,
                                uint16_t offset, uint32_t to);

#endif
