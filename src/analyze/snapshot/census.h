/* A snapshot's totals by type, without paths or dominators. To go through all of a trace:
 *
 *     g_autoptr(gct_snapshots) snapshots = gct_snapshots_find(subject);
 *     for (guint i = 0; i < snapshots->list->len; i++) {
 *         struct gct_snapshot *snapshot = gct_snapshot_at(snapshots, i);    // number, time_ns
 *         g_autoptr(gct_census) census = gct_census_take(snapshots, snapshot);
 *         if (snapshot->flaw)                                 // known only now
 *             warn(gct_snapshot_flaw_text(snapshot));
 *         for (guint k = 0; k < census->types->len; k++)
 *             show(gct_census_row(census, k));
 *     }
 *
 * Names last as long as `snapshots`, and a type has the same number in each census, so the change
 * from an earlier one is found with gct_census_find. For single objects and who refers to them, as
 * `--track` needs, load a graph and use gct_census_of. */
#ifndef GCT_ANALYZE_SNAPSHOT_CENSUS_H
#define GCT_ANALYZE_SNAPSHOT_CENSUS_H

#include "analyze/snapshot/graph.h"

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
    GArray *types; /* of struct gct_type_census: those with objects, most bytes first */
    GArray *rows;  /* of uint32_t: each type's place in `types`, or GCT_NONE */
};

/* That of a snapshot which is too large is empty. */
struct gct_census *gct_census_take(const gct_snapshots *snapshots, struct gct_snapshot *snapshot);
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
