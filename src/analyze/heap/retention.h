/* The `why` analysis: the paths that keep one object, or all objects of some types, alive. */
#ifndef GCT_ANALYZE_HEAP_RETENTION_H
#define GCT_ANALYZE_HEAP_RETENTION_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/holders.h"
#include "analyze/heap/patterns.h"

/* Says which objects to explain. A word such as "Face" can be a type or an address. It means the
 * type of exactly that name if there is one, otherwise the object at that address, otherwise the
 * value of the variable of that name, and otherwise the types that match it as gct_names_search
 * defines. */
struct gct_retention_query {
    const char *text;
    bool is_address; /* `text` can be read as `address` */
    uint64_t address;
    bool wants_holders;
};

/* The selected objects that share one path pattern. */
struct gct_retention_path {
    struct gct_object_total objects;
    uint64_t retained;
    uint32_t depth;   /* the number of objects on the longest of their paths */
    uint64_t example; /* the address of the one with the shortest path */
    const char *type;
    struct gct_route route;
    const gct_holders *holders; /* of these objects and maybe others; NULL if they are not wanted */
    /* Bit i is set if holder i holds any of these objects, and `route` is not that holder's. */
    uint8_t other_holders;
    /* If `route` starts at a stack that merely points into a holder, this is the holder's route. */
    const struct gct_route *joined_route;
};

typedef struct gct_retention {
    struct gct_retention_query query;
    /* What the query selects in the graph. If it selects nothing, neither member is set. */
    uint32_t object;   /* or GCT_NONE */
    bool *is_selected; /* by type, or NULL */

    struct gct_object_total objects;
    struct gct_object_total ambiguous; /* those that are held ambiguously */
    uint64_t unreached_count;          /* those that no root reaches */
    uint64_t retained;
    bool has_batches;     /* see gct_metadata_is_batch */
    GArray *paths;        /* of struct gct_retention_path, the most retained bytes first */
    gct_holders *holders; /* of all the selected objects; NULL unless the query wants them */
    GHashTable *holders_of_paths; /* by pattern; see gct_retention_search_paths */
} gct_retention;

/* Selects the objects, and finds their holders. The graph must still have its references and their
 * offsets. */
gct_retention *gct_retention_new(const gct_graph *graph, struct gct_retention_query query);
void gct_retention_free(gct_retention *retention);

/* If the selected objects have too many holders to list, this finds those of the largest paths one
 * by one. The graph must still have its references and their offsets. */
void gct_retention_search_paths(gct_retention *retention, const gct_graph *graph,
                                const gct_grouping *grouping);

/* Fills in the rest of the result. It needs the tree if anything is selected. If types are
 * selected, it also needs the grouping, by paths of the kind GCT_PATHS_SHORTEST. */
void gct_retention_measure(gct_retention *retention, const gct_graph *graph,
                           const gct_grouping *grouping, const gct_dominators *tree);

#endif
