/* A snapshot's totals by type, without paths or dominators. series.h takes those of a whole trace.
 *
 * Names last as long as the list of snapshots, and a type has the same number in each census, so
 * the change from an earlier one is found with gct_census_find. For single objects and who refers
 * to them, as
 * `--track` needs, load a graph and use gct_census_of. */
#ifndef GCT_ANALYZE_SNAPSHOT_CENSUS_H
#define GCT_ANALYZE_SNAPSHOT_CENSUS_H

#include "analyze/snapshot/graph.h"
#include "analyze/snapshot/numbering.h"

struct gct_referrer {
    const char *name; /* of the referring type */
    uint64_t references;
};

struct gct_type_census {
    uint32_t type;
    const char *name;
    uint64_t count;
    uint64_t bytes;
    uint64_t root_references;    /* of every kind, weak ones too */
    uint64_t pinning_references; /* of those */
    GArray *referrers;           /* of struct gct_referrer, most references first */
};

struct gct_census {
    uint64_t objects;
    uint64_t bytes;
    uint64_t roots;
    GArray *types;             /* of struct gct_type_census: those with objects, most bytes first */
    struct gct_numbering rows; /* each type's place in `types` */
};

/* NULL gives an empty census. */
struct gct_census *gct_census_of(const gct_graph *graph);
void gct_census_free(struct gct_census *census);
typedef struct gct_census gct_census;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_census, gct_census_free)

static inline const struct gct_type_census *gct_census_row(const gct_census *census, guint row)
{
    return &g_array_index(census->types, struct gct_type_census, row);
}

/* NULL if the snapshot has no object of this type. */
const struct gct_type_census *gct_census_find(const gct_census *census, uint32_t type);

#endif
