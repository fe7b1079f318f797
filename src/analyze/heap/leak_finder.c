/* Picks the snapshots to compare, and measures each suspect in the first and the last of them. */
#include "analyze/heap/leak_finder.h"

#include "analyze/heap/pattern_dominators.h"
#include "analyze/heap/suspect_leaks.h"

#include <math.h>

struct gct_leak_finder {
    gct_leaks *leaks; /* its `snapshots` are those that have been added to `growth` */
    bool avoids_reload;
    GPtrArray *picked; /* the snapshots to compare, unless loading shows them to have a flaw */
    gct_growth *growth;
    gct_suspect_leaks *found; /* NULL until the last snapshot has been added */
    /* The dominators of the first and the last compared snapshot; NULL until they are known. */
    gct_pattern_dominators *first;
    gct_pattern_dominators *last;
};

/* Returns which of `count` snapshots becomes the compared snapshot at `index`. If there are too
 * many, this picks the first and the last, divides the rest into equal stretches, and picks one
 * from each. The position within the stretch varies, because evenly spaced samples of a sawtooth
 * can look like steady growth. */
static guint pick(guint index, guint count)
{
    const guint most = GCT_MAX_COMPARED_SNAPSHOTS;
    if (count <= most || index == 0)
        return index;
    if (index == most - 1)
        return count - 1;
    uint64_t first = 1 + (uint64_t)(index - 1) * (count - 2) / (most - 2);
    uint64_t end = 1 + (uint64_t)index * (count - 2) / (most - 2);
    return (guint)(first + (uint64_t)(fmod(index * G_SQRT2, 1) * (double)(end - first)));
}

gct_leak_finder *gct_leak_finder_new(gct_leaks *leaks, const gct_snapshot_set *set,
                                     bool avoids_reload)
{
    gct_leak_finder *finder = g_new(gct_leak_finder, 1);
    *finder = (gct_leak_finder){.leaks = leaks,
                                .avoids_reload = avoids_reload,
                                .picked = g_ptr_array_new(),
                                .growth = gct_growth_new(set)};
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    for (guint i = 0; i < set->list->len; i++)
        if (!gct_snapshot_at(set, i)->flaw && !gct_snapshot_at(set, i)->is_teardown)
            g_ptr_array_add(usable, gct_snapshot_at(set, i));
    for (guint i = 0; i < MIN(usable->len, GCT_MAX_COMPARED_SNAPSHOTS); i++)
        g_ptr_array_add(finder->picked, usable->pdata[pick(i, usable->len)]);
    leaks->sampled = gct_sampled_growth_of(leaks->lifetimes);
    return finder;
}

static struct gct_snapshot *last_added(const gct_leak_finder *finder)
{
    size_t count = finder->leaks->snapshot_count;
    return count > 0 ? finder->leaks->snapshots[count - 1] : NULL;
}

/* Whether every picked snapshot has either been added or turned out to have a flaw. */
static bool has_added_all(const gct_leak_finder *finder)
{
    for (guint i = finder->picked->len; i-- > 0;)
        if (!((const struct gct_snapshot *)finder->picked->pdata[i])->flaw)
            return finder->picked->pdata[i] == last_added(finder);
    return true;
}

struct gct_snapshot *gct_leak_finder_missing(const gct_leak_finder *finder)
{
    if (!finder->found)
        return last_added(finder);
    return finder->first || gct_suspect_count(finder->found) == 0 ? NULL
                                                                  : finder->leaks->snapshots[0];
}

bool gct_leak_finder_wants(const gct_leak_finder *finder, const struct gct_snapshot *snapshot)
{
    if (has_added_all(finder))
        return snapshot == gct_leak_finder_missing(finder);
    return !snapshot->flaw && g_ptr_array_find(finder->picked, snapshot, NULL);
}

gct_patterns *gct_leak_finder_patterns(const gct_leak_finder *finder)
{
    return finder->growth->patterns;
}

bool gct_leak_finder_add(gct_leak_finder *finder, const gct_graph *graph,
                         const gct_grouping *grouping)
{
    gct_leaks *leaks = finder->leaks;
    if (finder->found)
        return true;
    if (graph->snapshot != last_added(finder)) {
        gct_growth_add(finder->growth, grouping);
        leaks->snapshots[leaks->snapshot_count++] = graph->snapshot;
    }
    /* The suspects can be found only in the last snapshot. Until then, the only dominators that may
     * be of use are those of the first. */
    if (!has_added_all(finder))
        return finder->avoids_reload && leaks->snapshot_count == 1;
    finder->growth->busy_count = gct_position_snapshots(
        leaks->progress, leaks->snapshots, leaks->snapshot_count, finder->growth->positions);
    finder->growth->reaches_end = gct_is_near_end(leaks->progress, graph->snapshot);
    finder->found = gct_suspect_leaks_find(leaks, finder->growth, graph, grouping);
    return gct_suspect_count(finder->found) > 0;
}

bool gct_leak_finder_measure(gct_leak_finder *finder, const gct_graph *graph,
                             const gct_grouping *grouping, const gct_dominators *tree)
{
    g_autoptr(GArray) dominators = gct_pattern_dominators_new(tree, grouping);
    if (graph->snapshot == finder->leaks->snapshots[0] && !finder->first)
        finder->first = g_array_ref(dominators);
    if (!finder->found || finder->last)
        return false;
    finder->last = g_steal_pointer(&dominators);
    return gct_suspect_leaks_need_moves(finder->found);
}

void gct_leak_finder_add_samples(gct_leak_finder *finder, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples)
{
    gct_suspect_leaks_add_moved(finder->found, graph, grouping, samples);
}

void gct_leak_finder_finish(gct_leak_finder *finder)
{
    g_autoptr(GArray) found = gct_leak_list_new();
    g_autofree bool *is_explained = GCT_NEW_ARRAY0(bool, finder->leaks->sampled->clusters->len);
    if (finder->found)
        gct_suspect_leaks_finish(finder->found, finder->first, finder->last, found, is_explained);
    gct_leaks_conclude(finder->leaks, found, is_explained);
    g_clear_pointer(&finder->first, g_array_unref);
    g_clear_pointer(&finder->last, g_array_unref);
    gct_growth_free(finder->growth);
    g_ptr_array_unref(finder->picked);
    g_free(finder);
}
