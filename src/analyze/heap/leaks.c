/* Picks the snapshots to compare, and measures each suspect in the first and the last of them. */
#include "analyze/heap/leaks.h"

#include "analyze/heap/pattern_dominators.h"

#include <math.h>

struct gct_leak_finder {
    const gct_snapshot_set *set;
    bool avoids_reload;
    GPtrArray *picked; /* the snapshots to compare, unless loading shows them to have a flaw */
    gct_leaks *leaks;  /* its `snapshots` are those that have been added to `growth` */
    gct_growth *growth;
    gct_pattern_dominators *first; /* of the first compared snapshot; NULL until it is measured */
    struct gct_leak *measured;     /* by suspect; NULL until the last snapshot is measured */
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

static void clear_leak(void *data)
{
    struct gct_leak *leak = data;
    gct_route_clear(&leak->route);
    g_array_unref(leak->parts);
    gct_keyed_array_clear(&leak->stacks.list);
}

static GArray *new_leak_list(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct gct_leak));
    g_array_set_clear_func(list, clear_leak);
    return list;
}

gct_leak_finder *gct_leak_finder_new(const gct_snapshot_set *set, bool avoids_reload)
{
    gct_leaks *leaks = g_new(gct_leaks, 1);
    *leaks = (gct_leaks){.growing = new_leak_list(), .settled = new_leak_list()};
    gct_leak_finder *finder = g_new(gct_leak_finder, 1);
    *finder = (gct_leak_finder){.set = set,
                                .avoids_reload = avoids_reload,
                                .picked = g_ptr_array_new(),
                                .leaks = leaks,
                                .growth = gct_growth_new(set)};
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    for (guint i = 0; i < set->list->len; i++)
        if (!gct_snapshot_at(set, i)->flaw)
            g_ptr_array_add(whole, gct_snapshot_at(set, i));
    for (guint i = 0; i < MIN(whole->len, GCT_MAX_COMPARED_SNAPSHOTS); i++)
        g_ptr_array_add(finder->picked, whole->pdata[pick(i, whole->len)]);
    return finder;
}

static bool knows_suspects(const gct_leak_finder *finder)
{
    return finder->growth->suspect_of != NULL;
}

/* Returns the snapshot in which the suspects must be measured next, or NULL. */
static struct gct_snapshot *next_to_measure(const gct_leak_finder *finder)
{
    if (finder->growth->suspects->len == 0)
        return NULL;
    if (!finder->measured)
        return finder->leaks->snapshots[finder->leaks->snapshot_count - 1];
    return finder->first ? NULL : finder->leaks->snapshots[0];
}

bool gct_leak_finder_wants(const gct_leak_finder *finder, const struct gct_snapshot *snapshot)
{
    if (knows_suspects(finder))
        return snapshot == next_to_measure(finder);
    return !snapshot->flaw && g_ptr_array_find(finder->picked, snapshot, NULL);
}

gct_patterns *gct_leak_finder_patterns(const gct_leak_finder *finder)
{
    return finder->growth->patterns;
}

bool gct_leak_finder_add(gct_leak_finder *finder, const gct_graph *graph,
                         const gct_grouping *grouping)
{
    if (knows_suspects(finder))
        return true;
    gct_growth_add(finder->growth, grouping);
    finder->leaks->snapshots[finder->leaks->snapshot_count++] = graph->snapshot;
    /* The suspects can be found only after the last snapshot. Until then, the only dominators that
     * may be of use are those of the first. */
    if (graph->snapshot != finder->picked->pdata[finder->picked->len - 1])
        return finder->avoids_reload && finder->leaks->snapshot_count == 1;
    return gct_leak_finder_missing(finder) != NULL;
}

struct gct_snapshot *gct_leak_finder_missing(gct_leak_finder *finder)
{
    if (!knows_suspects(finder))
        gct_growth_find_suspects(finder->growth);
    return next_to_measure(finder);
}

static const struct gct_suspect *suspect_at(const gct_growth *growth, guint index)
{
    return &g_array_index(growth->suspects, struct gct_suspect, index);
}

/* Returns an array by suspect, which the caller frees. */
static uint64_t *retained_by_suspects(const gct_growth *growth,
                                      const gct_pattern_dominators *dominators)
{
    return gct_retained_by_patterns(dominators, growth->suspect_of, growth->pattern_count,
                                    growth->suspects->len);
}

bool gct_leak_finder_measure(gct_leak_finder *finder, const gct_graph *graph,
                             const gct_grouping *grouping, const gct_dominators *tree)
{
    gct_pattern_dominators *dominators = gct_pattern_dominators_new(tree, grouping);
    if (graph->snapshot == finder->leaks->snapshots[0]) {
        finder->first = dominators;
        return false;
    }
    const gct_growth *growth = finder->growth;
    g_autofree uint64_t *retained = retained_by_suspects(growth, dominators);
    g_array_unref(dominators);
    finder->measured = g_new(struct gct_leak, growth->suspects->len);
    for (guint i = 0; i < growth->suspects->len; i++)
        finder->measured[i] =
            (struct gct_leak){.retained = retained[i],
                              .route = gct_group_route(grouping, suspect_at(growth, i)->pattern),
                              .stacks = gct_leak_stacks_new()};
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        if (growth->suspect_of[pattern] != GCT_NONE)
            finder->measured[growth->suspect_of[pattern]].ambiguous_bytes +=
                gct_ambiguous_members(grouping, pattern).bytes;
    return true;
}

void gct_leak_finder_add_samples(gct_leak_finder *finder, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples)
{
    const gct_growth *growth = finder->growth;
    const struct gct_snapshot *first = finder->leaks->snapshots[0];
    for (uint32_t object = 0; samples && object < graph->count; object++) {
        uint32_t pattern = grouping->pattern_of[object];
        if (pattern >= growth->pattern_count || growth->suspect_of[pattern] == GCT_NONE)
            continue;
        /* An object that existed at the first snapshot is not part of the growth, and it may have
         * been allocated somewhere else. */
        const struct gct_live_sample *sample = gct_sample_of(samples, graph, object);
        if (sample && sample->entry > first->last_entry)
            gct_leak_stacks_add(&finder->measured[growth->suspect_of[pattern]].stacks, sample);
    }
}

/* Puts the largest growth first. That is the first member of both a leak and a part. */
static int compare_growth(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

/* Fills in the leak's `history`, `parts` and `named_part`. */
static void add_up_members(struct gct_leak *leak, const gct_growth *growth,
                           const struct gct_suspect *suspect)
{
    g_auto(gct_keyed_array) histories = gct_keyed_array_new(sizeof(struct gct_size_history));
    g_auto(gct_keyed_array) parts = gct_keyed_array_new(sizeof(struct gct_leak_part));
    for (guint i = 0; i < suspect->members->len; i++) {
        uint32_t pattern = g_array_index(suspect->members, uint32_t, i);
        uint32_t type = gct_pattern_at(growth->patterns, pattern)->type;
        struct gct_size_history *history = gct_keyed_item(&histories, type);
        gct_add_to_history(history, growth, pattern);
        gct_add_to_history(&leak->history, growth, pattern);
        *(struct gct_leak_part *)gct_keyed_item(&parts, type) = (struct gct_leak_part){
            gct_bytes_gained(history, growth), type, history->last_count,
            history->last_count - MIN(history->first_count, history->last_count)};
    }
    uint32_t named = gct_pattern_at(growth->patterns, suspect->pattern)->type;
    leak->named_part = *(struct gct_leak_part *)gct_keyed_item(&parts, named);
    leak->parts = g_steal_pointer(&parts.items);
    g_array_sort(leak->parts, compare_growth);
}

/* Returns the suspect's item of `measured`, with the remaining members filled in. */
static struct gct_leak describe_suspect(const gct_leak_finder *finder, guint index,
                                        uint64_t retained_at_first)
{
    const gct_growth *growth = finder->growth;
    const gct_names *names = finder->set->context->names;
    struct gct_leak leak = finder->measured[index];
    add_up_members(&leak, growth, suspect_at(growth, index));
    /* Everything that grows below a suspect is one of its members. So if the retained size has
     * grown by more than the members have, the excess belongs to another suspect or has changed
     * holder. */
    leak.growth =
        MIN((int64_t)(leak.retained - retained_at_first), gct_bytes_gained(&leak.history, growth));
    gct_leak_stacks_finish(&leak.stacks, names);
    leak.site = leak.stacks.site;
    /* Where allocation sites stand in for types, the type gives the site exactly. */
    if (gct_types_are_sites(names)) {
        uint32_t type = g_array_index(leak.parts, struct gct_leak_part, 0).type;
        leak.site = gct_site_of_type(names, gct_metadata_type_name(growth->metadata, type)).site;
    }
    return leak;
}

static void list_leaks(const gct_leak_finder *finder, gct_leaks *leaks)
{
    const gct_growth *growth = finder->growth;
    g_autofree uint64_t *retained_at_first = retained_by_suspects(growth, finder->first);
    for (guint i = 0; i < growth->suspects->len; i++) {
        struct gct_leak leak = describe_suspect(finder, i, retained_at_first[i]);
        bool is_growing = suspect_at(growth, i)->trend == GCT_TREND_GROWING;
        if (leak.growth >= GCT_MIN_GROWTH_BYTES)
            g_array_append_val(is_growing ? leaks->growing : leaks->settled, leak);
        else
            clear_leak(&leak);
    }
    g_array_sort(leaks->growing, compare_growth);
    g_array_sort(leaks->settled, compare_growth);
}

gct_leaks *gct_leak_finder_finish(gct_leak_finder *finder)
{
    gct_leaks *leaks = finder->leaks;
    if (finder->measured)
        list_leaks(finder, leaks);
    g_free(finder->measured);
    g_clear_pointer(&finder->first, g_array_unref);
    gct_growth_free(finder->growth);
    g_ptr_array_unref(finder->picked);
    g_free(finder);
    return leaks;
}

void gct_leaks_free(gct_leaks *leaks)
{
    g_array_unref(leaks->growing);
    g_array_unref(leaks->settled);
    g_free(leaks);
}
