/* The entry point for the analyses of heap snapshots. The options say which results are wanted, and
 * results that need the same graph, paths or dominator tree share them.
 *
 * The first pass finds the snapshots. Then the graphs are loaded, one at a time. Last, if `leaks`
 * or `weights_by_site` needs allocation stacks, one more pass follows the sampled allocations. */
#ifndef GCT_ANALYZE_HEAP_RESULTS_H
#define GCT_ANALYZE_HEAP_RESULTS_H

#include "analyze/heap/census.h"
#include "analyze/heap/contents.h"
#include "analyze/heap/leak_finder.h"
#include "analyze/heap/retained_tree.h"
#include "analyze/heap/retention.h"
#include "analyze/heap/weights.h"
#include "trace/completeness.h"

struct gct_snapshot_options {
    /* These results cover all the snapshots in scope. With `census`, each snapshot is loaded
     * exactly once, unless loading reveals a flaw in the last one that seemed whole. Without it,
     * `leaks` loads the first snapshot again, but only if there are suspects. */
    bool census;
    bool leaks;

    /* The other results are about one snapshot, the chosen one. */
    uint64_t shot;      /* its number, or GCT_LAST_SHOT; see gct_choose_snapshot */
    bool prefers_whole; /* choose the last whole snapshot, and use `shot` only if there is none */
    bool contents;
    bool retained_tree;
    struct gct_retention_query retention;          /* wanted if its `text` is not NULL */
    const struct gct_path_labels *weights_by_path; /* wanted if it is not NULL */
    bool weights_by_site; /* cannot be combined with `leaks` or `weights_by_path` */
};

/* The options for all that the HTML report shows. */
#define GCT_PAGE_SNAPSHOT_OPTIONS                         \
    ((struct gct_snapshot_options){.census = true,        \
                                   .leaks = true,         \
                                   .shot = GCT_LAST_SHOT, \
                                   .prefers_whole = true, \
                                   .contents = true,      \
                                   .retained_tree = true, \
                                   .retention.text = "*"})

/* A result that was not asked for is NULL. */
typedef struct gct_snapshot_results {
    struct gct_snapshot_options options;
    /* With `census`, every snapshot has its totals and its final flaw. */
    gct_snapshot_set *snapshots;
    gct_census *first_census; /* of the first whole snapshot; NULL if none is whole */
    gct_census *last_census;  /* of the last whole snapshot; NULL unless two are whole */
    gct_leaks *leaks;

    /* The results below are also NULL if there is no chosen snapshot, or if it is too large. */
    struct gct_snapshot *chosen;
    gct_heap_contents *contents;
    gct_retained_tree *retained_tree;
    gct_retention *retention;
    struct gct_heap_weights weights;

    /* Finding this may read the trace, so it is not set if there is no result to qualify: that is,
     * without `census` and without any snapshot in scope. */
    struct gct_completeness completeness;
} gct_snapshot_results;

gct_snapshot_results *gct_snapshot_results_collect(gct_driver *driver,
                                                   struct gct_snapshot_options options);
void gct_snapshot_results_free(gct_snapshot_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gct_snapshot_results, gct_snapshot_results_free)

static inline bool gct_has_chosen_graph(const gct_snapshot_results *results)
{
    return results->chosen && results->chosen->flaw != GCT_SNAPSHOT_TOO_LARGE;
}

#endif
