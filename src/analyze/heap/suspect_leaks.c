/* Fills in a leak for each suspect; see suspect_leaks.h. */
#include "analyze/heap/suspect_leaks.h"

#include "analyze/heap/suspects.h"
#include "base/units.h"

/* Finding holders takes several passes over the graph, so only this many leaks get them. */
#define MAX_WITH_HOLDERS 12U
/* A working set on the leak's path distorts its counts, unless the leak has at least this many
 * samples for each one of the working set. */
#define MAX_SAMPLES_PER_OTHER 3
/* Samples that have piled up speak for a suspect only if they are this share of its growth. A few
 * may belong to a minor part, whose site also allocates for some other structure that grows. */
#define MIN_PILE_SHARE 0.25

struct gct_suspect_leaks {
    const gct_leaks *leaks;
    const gct_growth *growth;
    gct_suspects *suspects;
    GArray *placed;
    struct gct_leak *list; /* by suspect */
};

guint gct_suspect_count(const gct_suspect_leaks *found)
{
    return found->suspects->list->len;
}

static const char *type_name_of(const gct_growth *growth, uint32_t pattern)
{
    return gct_metadata_type_name(growth->metadata,
                                  gct_pattern_at(growth->patterns, pattern)->type);
}

static struct gct_leak add_up_members(const gct_growth *growth, const struct gct_suspect *suspect,
                                      const gct_grouping *grouping)
{
    struct gct_leak leak = gct_leak_new(suspect->trend);
    leak.growth = suspect->growth;
    leak.is_estimated = suspect->rests_on_samples;
    leak.type = type_name_of(growth, suspect->pattern);
    leak.route = gct_group_route(grouping, suspect->pattern);
    for (guint i = 0; i < suspect->members->len; i++) {
        uint32_t pattern = g_array_index(suspect->members, uint32_t, i);
        struct gct_leak_part *part = gct_leak_part_of(&leak, type_name_of(growth, pattern));
        part->growth += growth->of[pattern].bytes;
        part->count += gct_group_at(grouping, pattern)->count;
        part->count_growth += (double)growth->of[pattern].count;
        gct_add_to_history(&leak.history, growth, pattern);
        leak.ambiguous_bytes += gct_ambiguous_members(grouping, pattern).bytes;
    }
    for (guint i = 0; i < leak.parts.items->len; i++)
        gct_leak_part_at(&leak, i)->count_growth = MAX(gct_leak_part_at(&leak, i)->count_growth, 0);
    leak.bytes = (double)leak.history.bytes[growth->count - 1];
    return leak;
}

static bool has_piled_up(const gct_sampled_growth *sampled, uint32_t sample)
{
    return sampled->roles[sample].growth > 0 &&
           gct_trend_of_sample(sampled, sample) >= GCT_TREND_UNCLEAR;
}

/* Returns an array by suspect that says whether its growth is in samples that have piled up. If so,
 * those of its working set do not describe the leak. The caller frees it. */
static bool *find_piles(const gct_suspect_leaks *found)
{
    const gct_sampled_growth *sampled = found->leaks->sampled;
    g_autofree double *all = GCT_NEW_ARRAY0(double, gct_suspect_count(found));
    g_autofree double *piled = GCT_NEW_ARRAY0(double, gct_suspect_count(found));
    for (guint i = 0; i < found->placed->len; i++) {
        struct gct_placed_sample at = gct_placed_at(found->placed, i);
        uint32_t suspect = found->suspects->suspect_of[at.pattern];
        if (suspect == GCT_NONE)
            continue;
        double weight = (double)gct_sample_at(sampled->lifetimes, at.sample)->weight;
        all[suspect] += weight;
        piled[suspect] += has_piled_up(sampled, at.sample) ? weight : 0;
    }
    bool *has_pile = GCT_NEW_ARRAY0(bool, gct_suspect_count(found));
    for (guint i = 0; i < gct_suspect_count(found); i++)
        has_pile[i] =
            piled[i] > 0 && piled[i] >= MIN_PILE_SHARE * MIN(all[i], (double)found->list[i].growth);
    return has_pile;
}

/* The objects that a leak shares its path with are not counted as its own. */
static void leave_out_working_set(struct gct_leak *leak)
{
    for (guint i = 0; i < leak->parts.items->len; i++) {
        struct gct_leak_part *part = gct_leak_part_at(leak, i);
        part->count = part->count_growth > 0 ? part->count_growth : part->count;
    }
    leak->bytes = (double)leak->growth;
}

static void add_ages(gct_suspect_leaks *found, const bool *has_pile)
{
    const gct_sampled_growth *sampled = found->leaks->sampled;
    g_autofree int *balance = GCT_NEW_ARRAY0(int, gct_suspect_count(found));
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < gct_suspect_count(found); i++)
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(uint32_t)));
    for (guint i = 0; i < found->placed->len; i++) {
        struct gct_placed_sample at = gct_placed_at(found->placed, i);
        uint32_t suspect = found->suspects->suspect_of[at.pattern];
        if (suspect == GCT_NONE)
            continue;
        bool is_other =
            has_pile[suspect] && gct_trend_of_sample(sampled, at.sample) == GCT_TREND_STEADY;
        balance[suspect] += is_other ? MAX_SAMPLES_PER_OTHER : -1;
        if (!is_other)
            g_array_append_val(lists->pdata[suspect], at.sample);
    }
    uint64_t now = gct_horizon_of(gct_final_check(found->leaks));
    for (guint i = 0; i < gct_suspect_count(found); i++) {
        if (found->list[i].is_estimated && balance[i] > 0)
            leave_out_working_set(&found->list[i]);
        gct_leak_set_ages(&found->list[i], sampled->lifetimes, lists->pdata[i], now);
        gct_leak_set_rate(&found->list[i], sampled->lifetimes, sampled->lifetimes->start, now);
    }
}

static void add_followed_stacks(gct_suspect_leaks *found, const bool *has_pile)
{
    const gct_sampled_growth *sampled = found->leaks->sampled;
    for (guint i = 0; i < found->placed->len; i++) {
        struct gct_placed_sample at = gct_placed_at(found->placed, i);
        uint32_t suspect = found->suspects->suspect_of[at.pattern];
        if (suspect == GCT_NONE || (has_pile[suspect] && !has_piled_up(sampled, at.sample)))
            continue;
        const struct gct_followed_sample *sample = gct_sample_at(sampled->lifetimes, at.sample);
        gct_leak_add_stack(&found->list[suspect], type_name_of(found->growth, at.pattern),
                           gct_origin_at(sampled->lifetimes, sample->origin)->stack, sample->size,
                           sample->weight);
    }
}

static int compare_rank(const void *left, const void *right)
{
    return gct_compare_leaks(*(struct gct_leak *const *)left, *(struct gct_leak *const *)right);
}

static void add_holders(gct_suspect_leaks *found, const gct_graph *graph,
                        const gct_grouping *grouping)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (guint i = 0; i < gct_suspect_count(found); i++)
        if (gct_is_suspect(found->leaks, &found->list[i]))
            g_ptr_array_add(ranked, &found->list[i]);
    g_ptr_array_sort(ranked, compare_rank);
    for (guint i = 0; i < MIN(ranked->len, MAX_WITH_HOLDERS); i++) {
        struct gct_leak *leak = ranked->pdata[i];
        uint32_t suspect = (uint32_t)(leak - found->list);
        g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (uint32_t object = 0; object < graph->count; object++)
            if (found->suspects->suspect_of[grouping->pattern_of[object]] == suspect &&
                gct_type_name_of(graph, object) == leak->type)
                g_array_append_val(objects, object);
        leak->holders = gct_lasting_holders_find(graph, (const void *)objects->data, objects->len);
    }
}

gct_suspect_leaks *gct_suspect_leaks_find(const gct_leaks *leaks, gct_growth *growth,
                                          const gct_graph *graph, const gct_grouping *grouping)
{
    gct_suspect_leaks *found = g_new(gct_suspect_leaks, 1);
    *found = (gct_suspect_leaks){.leaks = leaks,
                                 .growth = growth,
                                 .placed = gct_place_samples(leaks->lifetimes, graph, grouping)};
    gct_growth_judge(growth, leaks->sampled, found->placed);
    found->suspects = gct_suspects_find(growth, graph, grouping);
    found->list = g_new(struct gct_leak, gct_suspect_count(found) + 1);
    for (guint i = 0; i < gct_suspect_count(found); i++)
        found->list[i] = add_up_members(growth, gct_suspect_at(found->suspects, i), grouping);
    g_autofree bool *has_pile = find_piles(found);
    add_ages(found, has_pile);
    if (!gct_suspect_leaks_need_moves(found))
        add_followed_stacks(found, has_pile);
    add_holders(found, graph, grouping);
    return found;
}

bool gct_suspect_leaks_need_moves(const gct_suspect_leaks *found)
{
    const struct gct_traits *traits = &found->growth->context->traits;
    return found->placed->len == 0 ||
           (traits->samples_every_allocation && traits->first_level == GCT_LEVEL_OBJECTS &&
            !traits->has_size_limit);
}

void gct_suspect_leaks_add_moved(gct_suspect_leaks *found, const gct_graph *graph,
                                 const gct_grouping *grouping, const gct_live_samples *samples)
{
    const struct gct_snapshot *first = found->leaks->snapshots[0];
    for (uint32_t object = 0; samples && object < graph->count; object++) {
        uint32_t suspect = found->suspects->suspect_of[grouping->pattern_of[object]];
        if (suspect == GCT_NONE)
            continue;
        /* An object that existed at the first snapshot is not part of the growth, and it may have
         * been allocated somewhere else. */
        const struct gct_live_sample *sample = gct_sample_of(samples, graph, object);
        if (sample && (sample->entry > first->last_entry || first == graph->snapshot))
            gct_leak_add_stack(&found->list[suspect], gct_type_name_of(graph, object),
                               sample->stack, sample->size, sample->weight);
    }
}

/* The time runs until the size last changed, so that an idle end does not lower the rate. */
static void set_exact_rate(struct gct_leak *leak, const gct_leaks *leaks)
{
    size_t last = leaks->snapshot_count - 1;
    while (last > 0 && leak->history.bytes[last] == leak->history.bytes[last - 1])
        last--;
    double duration_ns =
        (double)leaks->snapshots[last]->time_ns - (double)leaks->snapshots[0]->time_ns;
    leak->bytes_per_second =
        duration_ns > 0 ? (double)leak->growth * GCT_NS_PER_S / duration_ns : 0;
}

static uint64_t *retained_by_suspects(const gct_suspect_leaks *found,
                                      const gct_pattern_dominators *dominators)
{
    return gct_retained_by_patterns(dominators, found->suspects->suspect_of,
                                    found->growth->pattern_count, gct_suspect_count(found));
}

static void complete_leaks(gct_suspect_leaks *found, const gct_pattern_dominators *first,
                           const gct_pattern_dominators *last)
{
    g_autofree uint64_t *at_first = retained_by_suspects(found, first);
    g_autofree uint64_t *at_last = retained_by_suspects(found, last);
    for (guint i = 0; i < gct_suspect_count(found); i++) {
        struct gct_leak *leak = &found->list[i];
        leak->retained = at_last[i];
        if (found->leaks->snapshot_count >= GCT_MIN_POINTS || !leak->has_ages)
            leak->curve = gct_curve_from_snapshots(found->leaks->snapshots,
                                                   found->leaks->snapshot_count, &leak->history);
        /* Everything that grows below a suspect is one of its members. So if the retained size has
         * grown by more than the members have, the excess belongs to another suspect or has changed
         * holder. */
        if (!leak->is_estimated) {
            leak->growth = MIN((int64_t)(at_last[i] - at_first[i]), leak->growth);
            set_exact_rate(leak, found->leaks);
        }
        gct_leak_finish(leak, found->leaks->lifetimes->context->names);
    }
}

/* A cluster is explained if most of what the snapshot has of it is in leaks at least as suspect. */
static void find_explained(const gct_suspect_leaks *found, bool *is_explained)
{
    const gct_sampled_growth *sampled = found->leaks->sampled;
    g_autofree double *balance = GCT_NEW_ARRAY0(double, sampled->clusters->len);
    for (guint i = 0; i < found->placed->len; i++) {
        struct gct_placed_sample at = gct_placed_at(found->placed, i);
        struct gct_sample_role role = sampled->roles[at.sample];
        uint32_t suspect = found->suspects->suspect_of[at.pattern];
        if (role.cluster == GCT_NONE)
            continue;
        bool is_covered = suspect != GCT_NONE &&
                          found->list[suspect].trend >= gct_trend_of_sample(sampled, at.sample);
        balance[role.cluster] += is_covered ? role.growth : -role.growth;
    }
    for (guint i = 0; i < sampled->clusters->len; i++)
        is_explained[i] = balance[i] > 0;
}

void gct_suspect_leaks_finish(gct_suspect_leaks *found, const gct_pattern_dominators *first,
                              const gct_pattern_dominators *last, GArray *list, bool *is_explained)
{
    if (gct_suspect_count(found) > 0)
        complete_leaks(found, first, last);
    find_explained(found, is_explained);
    g_array_append_vals(list, found->list, gct_suspect_count(found));
    gct_suspects_free(found->suspects);
    g_array_unref(found->placed);
    g_free(found->list);
    g_free(found);
}
