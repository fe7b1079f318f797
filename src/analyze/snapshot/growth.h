/* What grows over the snapshots of a trace. Objects are compared by the shape of their path, so a
 * leak of strings stands apart from all other strings. Shapes that grow below one another, or in
 * one array, make one suspect. */
#ifndef GCT_ANALYZE_SNAPSHOT_GROWTH_H
#define GCT_ANALYZE_SNAPSHOT_GROWTH_H

#include "analyze/snapshot/shapes.h"
#include "analyze/snapshot/trend.h"

#define GCT_LEAST_GROWTH_BYTES 1024

/* Of a shape, a type or a suspect, in each snapshot that was read. */
struct gct_series {
    uint64_t bytes[GCT_MAX_SERIES];
    uint64_t first_count;
    uint64_t last_count;
};

struct gct_suspect {
    enum gct_trend trend;
    uint32_t shape;  /* that it is named after */
    GArray *members; /* of uint32_t: its shapes */
};

struct gct_growth {
    const gct_snapshots *snapshots;
    size_t count; /* of the snapshots read */
    struct gct_snapshot *read[GCT_MAX_SERIES];
    uint64_t heap_bytes[GCT_MAX_SERIES];
    GArray *groups[GCT_MAX_SERIES]; /* by shape, each snapshot's bytes and objects */
    gct_shapes *shapes;
    uint32_t shape_count;
    GArray *suspects;     /* of struct gct_suspect */
    uint32_t *suspect_of; /* by shape, or GCT_NONE */
};

/* Reads the whole snapshots, or GCT_MAX_SERIES of them, and adds notices of what is odd in them.
 * With fewer than two there are no suspects. */
struct gct_growth *gct_growth_find(const gct_snapshots *snapshots, struct gct_result *result);
void gct_growth_free(struct gct_growth *growth);
typedef struct gct_growth gct_growth;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_growth, gct_growth_free)

/* Adds a shape's figures to a series. */
void gct_series_add(struct gct_series *series, const gct_growth *growth, uint32_t shape);

struct gct_series gct_suspect_series(const gct_growth *growth, const struct gct_suspect *suspect);

static inline int64_t gct_series_growth(const struct gct_series *series, const gct_growth *growth)
{
    return (int64_t)series->bytes[growth->count - 1] - (int64_t)series->bytes[0];
}

#endif
