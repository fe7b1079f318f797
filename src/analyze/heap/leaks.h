/* The `leaks` analysis: what keeps growing over the snapshots, what holds it, and who allocated it.
 *
 * growth.h finds the suspects. This module measures each of them in the first and the last of the
 * compared snapshots. A suspect that keeps growing is a suspected leak. */
#ifndef GCT_ANALYZE_HEAP_LEAKS_H
#define GCT_ANALYZE_HEAP_LEAKS_H

#include "analyze/heap/dominators.h"
#include "analyze/heap/growth.h"
#include "analyze/heap/leak_stacks.h"

/* The objects of one type within a suspect. */
struct gct_leak_part {
    int64_t growth; /* in bytes */
    uint32_t type;
    uint64_t count;        /* in the last snapshot */
    uint64_t count_growth; /* 0 if the count has fallen */
};

struct gct_leak {
    int64_t growth;                  /* of the retained bytes, since the first snapshot */
    struct gct_leak_part named_part; /* the type after which the suspect is named */
    uint64_t retained;               /* in the last snapshot */
    uint64_t ambiguous_bytes;        /* of the members that are held ambiguously */
    struct gct_size_history history; /* of the members' own sizes */
    struct gct_route route;
    const char *site;              /* NULL if it is unknown */
    GArray *parts;                 /* of struct gct_leak_part, the largest growth first */
    struct gct_leak_stacks stacks; /* of the members that were allocated after the first snapshot */
};

static inline bool gct_is_mostly_ambiguous(const struct gct_leak *leak)
{
    return leak->ambiguous_bytes > leak->retained / 2;
}

typedef struct gct_leaks {
    /* The whole snapshots that were compared. With fewer than two, the lists below are empty. With
     * fewer than GCT_MIN_SNAPSHOTS_FOR_LEAK, an empty `growing` does not rule out a leak. */
    size_t snapshot_count;
    struct gct_snapshot *snapshots[GCT_MAX_COMPARED_SNAPSHOTS];
    /* Both hold struct gct_leak, with the largest growth first. */
    GArray *growing;
    GArray *settled; /* these have grown, but do not keep growing */
} gct_leaks;

void gct_leaks_free(gct_leaks *leaks);

/* The leak finder holds the analysis's state between graphs. results.c drives it in these steps:
 *   1. It passes each graph that the finder wants to gct_leak_finder_add, in order. When that asks
 *      for the dominators, it passes those to gct_leak_finder_measure.
 *   2. It does the same for each snapshot that gct_leak_finder_missing names.
 *   3. It calls gct_leak_finder_finish. */
typedef struct gct_leak_finder gct_leak_finder;

/* The dominators of the first snapshot are needed only if there turn out to be suspects. With
 * `avoids_reload`, the finder asks for them at once, and so does not need that snapshot twice. */
gct_leak_finder *gct_leak_finder_new(const gct_snapshot_set *set, bool avoids_reload);

bool gct_leak_finder_wants(const gct_leak_finder *finder, const struct gct_snapshot *snapshot);

/* The patterns with which each graph must be grouped, along paths of the kind GCT_PATHS_STABLE. */
gct_patterns *gct_leak_finder_patterns(const gct_leak_finder *finder);

/* Returns whether the finder needs this graph's dominators. */
bool gct_leak_finder_add(gct_leak_finder *finder, const gct_graph *graph,
                         const gct_grouping *grouping);

/* Returns true if this is the last snapshot, whose samples gct_leak_finder_add_samples needs. */
bool gct_leak_finder_measure(gct_leak_finder *finder, const gct_graph *graph,
                             const gct_grouping *grouping, const gct_dominators *tree);

void gct_leak_finder_add_samples(gct_leak_finder *finder, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples);

/* Returns a snapshot that must be loaded again, or NULL if the finder has all that it needs. */
struct gct_snapshot *gct_leak_finder_missing(gct_leak_finder *finder);

/* Frees the finder. */
gct_leaks *gct_leak_finder_finish(gct_leak_finder *finder);

#endif
