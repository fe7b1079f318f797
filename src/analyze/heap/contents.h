/* The `heap` analysis: what one snapshot holds, by type, by dominator and by kind of root. */
#ifndef GCT_ANALYZE_HEAP_CONTENTS_H
#define GCT_ANALYZE_HEAP_CONTENTS_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/patterns.h"

struct gct_heap_type {
    struct gct_object_total objects;
    const char *name;
    uint64_t retained;
};

/* An object that no other object dominates. */
struct gct_top_dominator {
    uint64_t address;
    const char *type;
    struct gct_object_total retained;
    /* The core is the object below this one at which most of the retained bytes branch out, such as
     * an array or the head of a list. Its type is NULL if that is the dominator itself. */
    uint64_t core_address;
    const char *core_type;
    struct gct_route route;
};

struct gct_root_kind_total {
    struct gct_object_total objects; /* whose shortest path starts at a root of this kind */
    const char *kind;
    uint64_t roots;
};

typedef struct gct_heap_contents {
    uint64_t references;
    struct gct_object_total unreached; /* the objects that no root reaches */
    struct gct_object_total ambiguous; /* the objects that are held ambiguously */
    bool has_batches;                  /* see gct_metadata_is_batch */
    /* Each list has the most bytes first. */
    GArray *types;      /* of struct gct_heap_type */
    GArray *dominators; /* of struct gct_top_dominator; only the largest few */
    GArray *root_kinds; /* of struct gct_root_kind_total */
    /* Of struct gct_heap_type, without `retained`. NULL if no root or reference is ambiguous. */
    GArray *ambiguous_types;
} gct_heap_contents;

/* The grouping must be by paths of the kind GCT_PATHS_SHORTEST. */
gct_heap_contents *gct_heap_contents_of(const gct_graph *graph, const gct_grouping *grouping,
                                        const gct_dominators *tree);
void gct_heap_contents_free(gct_heap_contents *contents);

#endif
