/* The census of a snapshot: its objects and bytes by type. It needs no paths or dominators.
 *
 * A type has the same number in every snapshot of a set, so gct_census_find can look up the same
 * type in an earlier census. The names last as long as the set. */
#ifndef GCT_ANALYZE_HEAP_CENSUS_H
#define GCT_ANALYZE_HEAP_CENSUS_H

#include "analyze/heap/graph.h"

/* A type whose objects refer to the objects of another type. */
struct gct_referrer {
    const char *name;
    uint64_t references;
};

struct gct_type_census {
    uint32_t type;
    const char *name;
    uint64_t count;
    uint64_t bytes;
    uint64_t root_references;    /* roots that point to these objects, including weak roots */
    uint64_t pinning_references; /* how many of those roots pin their object */
    GArray *referrers;           /* of struct gct_referrer; see gct_census_add_referrers */
};

typedef struct gct_census {
    uint64_t bytes;
    GArray *types;             /* of struct gct_type_census: those with objects, most bytes first */
    struct gct_numbering rows; /* maps a type to its index in `types` */
} gct_census;

/* If `graph` is NULL, the census is empty. */
gct_census *gct_census_of(const gct_graph *graph);
void gct_census_free(gct_census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_census, gct_census_free)

/* Fills in the `referrers` of each type, with the most references first. */
void gct_census_add_referrers(gct_census *census, const gct_graph *graph);

static inline const struct gct_type_census *gct_census_row(const gct_census *census, guint row)
{
    return &g_array_index(census->types, struct gct_type_census, row);
}

/* Returns NULL if the snapshot has no object of this type. */
const struct gct_type_census *gct_census_find(const gct_census *census, uint32_t type);

#endif
