/* Classifies the trend of each pattern, and gathers the patterns that grow into suspects. */
#include "analyze/heap/growth.h"

#include <assert.h>
#include <stdlib.h>

/* A pattern does not count as growing if the total of its type changes by less than a tenth of the
 * pattern's growth. Its objects have then only passed to it from another holder. */
#define HANDOVER_DIVISOR 10

static struct gct_object_total size_of(const gct_growth *growth, size_t snapshot, uint32_t pattern)
{
    const GArray *sizes = growth->totals[snapshot];
    return pattern < sizes->len ? g_array_index(sizes, struct gct_object_total, pattern)
                                : (struct gct_object_total){0};
}

void gct_add_to_history(struct gct_size_history *history, const gct_growth *growth,
                        uint32_t pattern)
{
    for (size_t i = 0; i < growth->count; i++)
        history->bytes[i] += size_of(growth, i, pattern).bytes;
    history->first_count += size_of(growth, 0, pattern).count;
    history->last_count += size_of(growth, growth->count - 1, pattern).count;
}

static int64_t growth_of(const gct_growth *growth, uint32_t pattern)
{
    return (int64_t)size_of(growth, growth->count - 1, pattern).bytes -
           (int64_t)size_of(growth, 0, pattern).bytes;
}

static const struct gct_pattern *pattern_at(const gct_growth *growth, uint32_t pattern)
{
    return gct_pattern_at(growth->patterns, pattern);
}

static const char *type_of(const gct_growth *growth, uint32_t pattern)
{
    return gct_metadata_type_name(growth->metadata, pattern_at(growth, pattern)->type);
}

static bool is_array(const gct_growth *growth, uint32_t pattern)
{
    return pattern_at(growth, pattern)->steps > 0 &&
           g_str_has_suffix(type_of(growth, pattern), "]");
}

/* Returns an array with the history of each type. The caller frees it. */
static struct gct_size_history *sum_types(const gct_growth *growth)
{
    struct gct_size_history *types =
        GCT_NEW_ARRAY0(struct gct_size_history, gct_metadata_type_count(growth->metadata));
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        if (pattern_at(growth, pattern)->steps > 0)
            gct_add_to_history(&types[pattern_at(growth, pattern)->type], growth, pattern);
    return types;
}

static enum gct_trend classify(const gct_growth *growth, const struct gct_size_history *history)
{
    enum gct_trend trend = gct_classify_trend(history->bytes, growth->count);
    /* One small object that appears, and later moves to a larger slot, makes the size rise twice.
     * That is no leak. */
    bool is_negligible = history->last_count < history->first_count + 2 &&
                         gct_bytes_gained(history, growth) < GCT_MIN_GROWTH_BYTES;
    return trend == GCT_TREND_GROWING && is_negligible ? GCT_TREND_SETTLED : trend;
}

static enum gct_trend classify_pattern(const gct_growth *growth, uint32_t pattern,
                                       const struct gct_size_history *types)
{
    int64_t grown = growth_of(growth, pattern);
    if (grown <= 0 || llabs(gct_bytes_gained(&types[pattern_at(growth, pattern)->type], growth)) <
                          grown / HANDOVER_DIVISOR)
        return GCT_TREND_STEADY;
    struct gct_size_history history = {0};
    gct_add_to_history(&history, growth, pattern);
    return classify(growth, &history);
}

static uint32_t add_suspect(gct_growth *growth, enum gct_trend trend)
{
    struct gct_suspect suspect = {trend, GCT_NONE, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(growth->suspects, suspect);
    return growth->suspects->len - 1;
}

static void add_member(gct_growth *growth, uint32_t suspect, uint32_t pattern)
{
    growth->suspect_of[pattern] = suspect;
    g_array_append_val(g_array_index(growth->suspects, struct gct_suspect, suspect).members,
                       pattern);
}

/* Makes a suspect from each topmost pattern that has this trend and no suspect yet, or from its
 * parent if that is an array. The members are the patterns from there down that have grown. */
static void gather_subtrees(gct_growth *growth, const uint8_t *trends, enum gct_trend trend)
{
    g_autofree bool *is_top = GCT_NEW_ARRAY0(bool, growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        uint32_t parent = pattern_at(growth, pattern)->parent;
        if (trends[pattern] == trend && growth->suspect_of[pattern] == GCT_NONE)
            is_top[is_array(growth, parent) ? parent : pattern] = true;
    }
    /* By pattern: the suspect that was made from it or from a pattern above it, or GCT_NONE. */
    g_autofree uint32_t *under = gct_new_nones(growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        if (pattern_at(growth, pattern)->steps == 0)
            continue;
        under[pattern] = under[pattern_at(growth, pattern)->parent];
        if (under[pattern] == GCT_NONE && is_top[pattern])
            under[pattern] = add_suspect(growth, trend);
        if (under[pattern] != GCT_NONE && growth->suspect_of[pattern] == GCT_NONE &&
            growth_of(growth, pattern) > 0)
            add_member(growth, under[pattern], pattern);
    }
}

/* A type can keep growing although none of its patterns does, if the paths to its objects change or
 * new ones keep appearing. Such a type becomes a suspect of its own. */
static void gather_scattered(gct_growth *growth, const struct gct_size_history *types)
{
    uint32_t type_count = gct_metadata_type_count(growth->metadata);
    g_autofree int64_t *explained = GCT_NEW_ARRAY0(int64_t, type_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        if (growth->suspect_of[pattern] != GCT_NONE)
            explained[pattern_at(growth, pattern)->type] += growth_of(growth, pattern);
    g_autofree uint32_t *suspects = gct_new_nones(type_count);
    for (uint32_t type = 0; type < type_count; type++)
        if (explained[type] < gct_bytes_gained(&types[type], growth) / 2 &&
            classify(growth, &types[type]) == GCT_TREND_GROWING)
            suspects[type] = add_suspect(growth, GCT_TREND_GROWING);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        uint32_t type = pattern_at(growth, pattern)->type;
        if (type != GCT_NONE && suspects[type] != GCT_NONE &&
            growth->suspect_of[pattern] == GCT_NONE)
            add_member(growth, suspects[type], pattern);
    }
}

/* Rates how well a member would name its suspect; higher is better. People recognise a leak by a
 * class of their own, and not by the library's collections that lead to it. */
static int rank_as_name(const gct_growth *growth, uint32_t pattern, bool holds_most)
{
    if (size_of(growth, growth->count - 1, pattern).count <= size_of(growth, 0, pattern).count)
        return 0;
    const char *prefix = growth->traits->library_type_prefix;
    bool is_own = !is_array(growth, pattern) &&
                  !(prefix && g_str_has_prefix(type_of(growth, pattern), prefix));
    return is_own && holds_most ? 2 : 1;
}

static void name_suspects(gct_growth *growth)
{
    /* For each pattern, its own growth plus that of the members of its suspect below it. */
    g_autofree int64_t *subtree_growth = GCT_NEW_ARRAY0(int64_t, growth->pattern_count);
    g_autofree int64_t *totals = GCT_NEW_ARRAY0(int64_t, growth->suspects->len);
    for (uint32_t pattern = growth->pattern_count; pattern-- > 0;) {
        uint32_t suspect = growth->suspect_of[pattern];
        if (suspect == GCT_NONE)
            continue;
        subtree_growth[pattern] += growth_of(growth, pattern);
        totals[suspect] += growth_of(growth, pattern);
        if (growth->suspect_of[pattern_at(growth, pattern)->parent] == suspect)
            subtree_growth[pattern_at(growth, pattern)->parent] += subtree_growth[pattern];
    }
    for (guint i = 0; i < growth->suspects->len; i++) {
        struct gct_suspect *suspect = &g_array_index(growth->suspects, struct gct_suspect, i);
        int best = -1;
        for (guint k = 0; k < suspect->members->len; k++) {
            uint32_t pattern = g_array_index(suspect->members, uint32_t, k);
            int rank = rank_as_name(growth, pattern, subtree_growth[pattern] >= totals[i] / 2);
            if (rank > best ||
                (rank == best && subtree_growth[pattern] > subtree_growth[suspect->pattern])) {
                best = rank;
                suspect->pattern = pattern;
            }
        }
    }
}

void gct_growth_find_suspects(gct_growth *growth)
{
    growth->suspect_of = gct_new_nones(growth->pattern_count);
    if (growth->count < 2)
        return;
    g_autofree struct gct_size_history *types = sum_types(growth);
    g_autofree uint8_t *trends = GCT_NEW_ARRAY(uint8_t, growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        trends[pattern] = (uint8_t)classify_pattern(growth, pattern, types);
    gather_subtrees(growth, trends, GCT_TREND_GROWING);
    gather_scattered(growth, types);
    gather_subtrees(growth, trends, GCT_TREND_SETTLED);
    name_suspects(growth);
}

static void clear_suspect(void *suspect)
{
    g_array_unref(((struct gct_suspect *)suspect)->members);
}

gct_growth *gct_growth_new(const gct_snapshot_set *set)
{
    gct_growth *growth = g_new(gct_growth, 1);
    *growth = (gct_growth){.traits = &set->context->traits,
                           .metadata = set->metadata,
                           .patterns = gct_patterns_new(set->metadata),
                           .suspects = g_array_new(FALSE, FALSE, sizeof(struct gct_suspect))};
    g_array_set_clear_func(growth->suspects, clear_suspect);
    return growth;
}

void gct_growth_add(gct_growth *growth, const gct_grouping *grouping)
{
    assert(growth->count < GCT_MAX_COMPARED_SNAPSHOTS && !growth->suspect_of);
    growth->pattern_count = grouping->groups->len;
    GArray *totals =
        g_array_sized_new(FALSE, FALSE, sizeof(struct gct_object_total), growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++) {
        const struct gct_group *group = gct_group_at(grouping, pattern);
        struct gct_object_total total = {group->count, group->bytes};
        g_array_append_val(totals, total);
    }
    growth->totals[growth->count++] = totals;
}

void gct_growth_free(gct_growth *growth)
{
    for (size_t i = 0; i < growth->count; i++)
        g_array_unref(growth->totals[i]);
    gct_patterns_free(growth->patterns);
    g_array_unref(growth->suspects);
    g_free(growth->suspect_of);
    g_free(growth);
}
