/* Judges the trend of each pattern; see growth.h. */
#include "analyze/heap/growth.h"

#include <gctrail/record.h>

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* A pattern does not count as growing if the total of its type changes by less than a tenth of the
 * pattern's growth. Its objects have then only passed to it from another holder. */
#define HANDOVER_DIVISOR 10
/* A program can fill some of the runtime's tables, as by interning strings. Growth beyond this is
 * more than warm-up explains. */
#define MAX_BOOKKEEPING_GROWTH (1 << 20)
/* A pattern takes the trend of its samples if it has so many of them, or this share of a cluster.
 */
#define MIN_PATTERN_SAMPLES 3U
#define MIN_CLUSTER_SHARE 0.25
/* A snapshot with fewer samples than this is judged by the sizes. */
#define MIN_WITNESSES 8U
/* Growth of this size would have had samples, so their absence speaks against it. */
#define SAMPLED_GROWTH (8 * (int64_t)GCT_SAMPLE_BYTES)
/* The sizes give the growth unless they exceed what has piled up by this factor, as they do when a
 * working set was still filling at the first snapshot. */
#define MAX_EXACT_EXCESS 1.5
/* Where there are samples, sizes alone convince only if no gap between snapshots is longer. */
#define MAX_CONVINCING_GAP 0.45
/* A pattern of so many objects is level if, since this position, its size has changed by no more
 * than this share of what the samples take to have piled up. */
#define MIN_LEVEL_OBJECTS 32U
#define LEVEL_FROM 0.65
#define MAX_LEVEL_CHANGE 0.04
/* gct_has_kept_pace looks at stretches of at least this share of the run. Each must grow by at
 * least this share of the run's mean pace. */
#define MIN_STRETCH 0.15
#define MIN_PACE 0.25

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

struct gct_size_history *gct_type_histories(const gct_growth *growth)
{
    struct gct_size_history *types =
        GCT_NEW_ARRAY0(struct gct_size_history, gct_metadata_type_count(growth->metadata));
    for (uint32_t i = 0; i < growth->pattern_count; i++) {
        const struct gct_pattern *pattern = gct_pattern_at(growth->patterns, i);
        if (pattern->steps > 0)
            gct_add_to_history(&types[pattern->type], growth, i);
    }
    return types;
}

/* Judges the first `count` sizes. */
static enum gct_trend judge_history(const struct gct_size_history *history,
                                    const gct_growth *growth, size_t count)
{
    struct gct_point points[GCT_MAX_COMPARED_SNAPSHOTS];
    double end = growth->positions[count - 1];
    for (size_t i = 0; i < count; i++)
        points[i] =
            (struct gct_point){end > 0 ? growth->positions[i] / end : 0, (double)history->bytes[i]};
    /* If the bytes grow and the objects do not, those objects are buffers. */
    return history->last_count <= MAX(history->first_count, 1)
               ? gct_trend_of_capacity(points, count)
               : gct_trend_of_sizes(points, count);
}

enum gct_trend gct_trend_of_history(const struct gct_size_history *history,
                                    const gct_growth *growth)
{
    enum gct_trend trend = judge_history(history, growth, growth->count);
    if (trend == GCT_TREND_SETTLED &&
        judge_history(history, growth, growth->busy_count) == GCT_TREND_GROWING)
        return GCT_TREND_UNCLEAR;
    return trend;
}

bool gct_has_kept_pace(const struct gct_size_history *history, const gct_growth *growth)
{
    unsigned stretches = 0;
    size_t end = growth->count - 1;
    for (size_t start = end; stretches < 2 && start-- > 0;) {
        double length = growth->positions[end] - growth->positions[start];
        if (length < MIN_STRETCH)
            continue;
        if ((double)history->bytes[end] - (double)history->bytes[start] <
            MIN_PACE * length * (double)gct_bytes_gained(history, growth))
            return false;
        stretches++;
        end = start;
    }
    return stretches == 2;
}

static struct gct_pattern_growth judge_sizes(const gct_growth *growth, uint32_t number,
                                             const struct gct_size_history *types)
{
    const struct gct_pattern *pattern = gct_pattern_at(growth->patterns, number);
    struct gct_object_total first = size_of(growth, 0, number);
    struct gct_object_total last = size_of(growth, growth->count - 1, number);
    struct gct_pattern_growth result = {.bytes = (int64_t)last.bytes - (int64_t)first.bytes,
                                        .count = (int64_t)last.count - (int64_t)first.count};
    if (result.bytes <= 0)
        return result;
    if (pattern->is_bookkeeping && (result.bytes < MAX_BOOKKEEPING_GROWTH ||
                                    gct_metadata_is_bookkeeping(growth->metadata, pattern->type)))
        return (struct gct_pattern_growth){0};
    if (llabs(gct_bytes_gained(&types[pattern->type], growth)) < result.bytes / HANDOVER_DIVISOR)
        return result;
    struct gct_size_history history = {0};
    gct_add_to_history(&history, growth, number);
    result.trend = gct_trend_of_history(&history, growth);
    if (pattern->is_bookkeeping)
        result.trend = MIN(result.trend, GCT_TREND_UNCLEAR);
    return result;
}

/* What the samples say about one pattern. */
struct hint {
    enum gct_trend trend; /* as in gct_pattern_growth.by_samples */
    double share;         /* of its bytes, which have piled up */
    unsigned samples;     /* that have piled up */
    unsigned other_samples;
    double cluster_share;
    bool has_full_buffer;
};

static struct hint *collect_hints(gct_growth *growth, const gct_sampled_growth *sampled,
                                  const GArray *placed)
{
    struct hint *hints = GCT_NEW_ARRAY0(struct hint, growth->pattern_count);
    for (guint i = 0; i < placed->len; i++) {
        struct gct_placed_sample at = gct_placed_at(placed, i);
        struct gct_sample_role role = sampled->roles[at.sample];
        enum gct_trend trend = gct_trend_of_sample(sampled, at.sample);
        struct hint *hint = &hints[at.pattern];
        growth->of[at.pattern].steady_samples += role.is_steady;
        hint->has_full_buffer |= role.is_full_buffer;
        if (role.growth == 0 || trend < MAX(hint->trend, GCT_TREND_UNCLEAR)) {
            hint->other_samples++;
            continue;
        }
        if (trend > hint->trend)
            *hint =
                (struct hint){.trend = trend, .other_samples = hint->other_samples + hint->samples};
        hint->share +=
            role.growth / (double)MAX(size_of(growth, growth->count - 1, at.pattern).bytes, 1);
        hint->cluster_share +=
            role.growth / gct_cluster_at(sampled->clusters, role.cluster)->growth;
        hint->samples++;
    }
    for (uint32_t i = 0; placed->len > 0 && i < growth->pattern_count; i++) {
        struct hint *hint = &hints[i];
        double piled = hint->share * (double)size_of(growth, growth->count - 1, i).bytes;
        bool is_slight =
            hint->trend == GCT_TREND_UNCLEAR && piled < (double)growth->of[i].bytes / 4;
        if (!is_slight &&
            (hint->samples >= MIN_PATTERN_SAMPLES || hint->cluster_share >= MIN_CLUSTER_SHARE))
            continue;
        bool is_working_set = growth->has_samples && hint->samples == 0 &&
                              growth->of[i].steady_samples >= GCT_MIN_STEADY_SAMPLES;
        bool is_cleared =
            is_working_set || hint->has_full_buffer || growth->of[i].bytes >= SAMPLED_GROWTH;
        *hint = (struct hint){.trend = is_cleared ? GCT_TREND_SETTLED : GCT_TREND_STEADY};
    }
    return hints;
}

/* If most objects of `to` have an object of `from` as their parent or their child, then what the
 * samples say about the one holds for the other, even if no sample has hit it. */
static void pass_hint(const gct_growth *growth, struct hint *hints, uint32_t from, uint32_t to)
{
    uint64_t from_count = size_of(growth, growth->count - 1, from).count;
    uint64_t to_count = size_of(growth, growth->count - 1, to).count;
    bool is_owner =
        to < from && hints[from].trend == GCT_TREND_GROWING && to_count <= 2 * from_count;
    if ((hints[to].trend == GCT_TREND_STEADY ||
         (is_owner && hints[to].trend < GCT_TREND_GROWING)) &&
        from_count >= GCT_MIN_POINTS && 2 * to_count >= from_count)
        hints[to] = hints[from];
}

static bool sizes_convince(const gct_growth *growth)
{
    for (size_t i = 1; i < growth->count; i++)
        if (growth->positions[i] - growth->positions[i - 1] > MAX_CONVINCING_GAP)
            return false;
    return growth->count >= GCT_CONVINCING_POINTS && growth->reaches_end;
}

/* The ages of the samples are better evidence than a few sizes, which can happen to catch a
 * sawtooth or a filling cache ever higher. */
static struct gct_pattern_growth weigh_evidence(struct gct_pattern_growth exact, struct hint hint,
                                                struct gct_object_total size, bool is_convincing)
{
    if (hint.trend <= GCT_TREND_SETTLED) {
        enum gct_trend most = is_convincing ? GCT_TREND_GROWING : GCT_TREND_UNCLEAR;
        exact.trend = MIN(exact.trend, hint.trend == GCT_TREND_SETTLED ? hint.trend : most);
        return exact;
    }
    double share = MIN(hint.share, 1);
    bool is_excessive =
        (double)exact.bytes > MAX_EXACT_EXCESS * share * (double)size.bytes + GCT_SAMPLE_BYTES;
    /* If hardly any sample is of a working set, the excess is what the samples have missed. */
    if (is_excessive ? hint.other_samples <= hint.samples / 8 : exact.trend == GCT_TREND_GROWING) {
        exact.trend = is_convincing ? MAX(exact.trend, hint.trend) : hint.trend;
        return exact;
    }
    return (struct gct_pattern_growth){
        .trend = hint.trend,
        .rests_on_samples = true,
        .bytes = MAX((int64_t)(share * (double)size.bytes), 1),
        .count = size.count >= GCT_MIN_POINTS ? (int64_t)(share * (double)size.count) : 0};
}

/* Samples judge a whole cluster, which may include objects that something else holds. Those are
 * cleared if their exact size has stayed the same for a long time. That says nothing about a
 * buffer, which grows in rare steps. */
static bool has_levelled_off(const gct_growth *growth, uint32_t pattern, struct hint hint)
{
    struct gct_object_total last = size_of(growth, growth->count - 1, pattern);
    double tolerance = MAX_LEVEL_CHANGE * MIN(hint.share, 1) * (double)last.bytes;
    if (!growth->reaches_end || last.count < MIN_LEVEL_OBJECTS)
        return false;
    for (size_t i = growth->count - 1; i-- > 0;) {
        if (fabs((double)size_of(growth, i, pattern).bytes - (double)last.bytes) > tolerance)
            return false;
        if (growth->positions[i] <= LEVEL_FROM)
            return true;
    }
    return false;
}

/* The objects of a type that grows may pass from one pattern to another, so that no one pattern has
 * the type's trend. A few samples must not put an estimate in place of that exact evidence. */
static bool is_judged_by_type(const gct_growth *growth, uint32_t pattern,
                              const struct gct_size_history *types)
{
    const struct gct_pattern *at = gct_pattern_at(growth->patterns, pattern);
    return !growth->has_samples && at->steps > 0 &&
           gct_trend_of_history(&types[at->type], growth) == GCT_TREND_GROWING;
}

static void apply_hints(gct_growth *growth, struct hint *hints,
                        const struct gct_size_history *types)
{
    bool is_convincing = !growth->has_samples || sizes_convince(growth);
    for (uint32_t i = growth->pattern_count; i-- > 0;)
        if (gct_pattern_at(growth->patterns, i)->steps > 0)
            pass_hint(growth, hints, i, gct_pattern_at(growth->patterns, i)->parent);
    for (uint32_t i = 0; i < growth->pattern_count; i++) {
        if (gct_pattern_at(growth->patterns, i)->steps > 0)
            pass_hint(growth, hints, gct_pattern_at(growth->patterns, i)->parent, i);
        if (hints[i].trend >= GCT_TREND_UNCLEAR && has_levelled_off(growth, i, hints[i]))
            hints[i] = (struct hint){.trend = GCT_TREND_SETTLED};
        struct gct_pattern_growth weighed = weigh_evidence(
            growth->of[i], hints[i], size_of(growth, growth->count - 1, i), is_convincing);
        if (!weighed.rests_on_samples || !is_judged_by_type(growth, i, types))
            growth->of[i] = weighed;
        growth->of[i].by_samples = hints[i].trend;
    }
}

void gct_growth_judge(gct_growth *growth, const gct_sampled_growth *sampled, const GArray *placed)
{
    g_autofree struct gct_size_history *types = gct_type_histories(growth);
    growth->of = GCT_NEW_ARRAY(struct gct_pattern_growth, growth->pattern_count);
    for (uint32_t pattern = 0; pattern < growth->pattern_count; pattern++)
        growth->of[pattern] = judge_sizes(growth, pattern, types);
    growth->has_samples = placed->len >= MIN_WITNESSES;
    g_autofree struct hint *hints = collect_hints(growth, sampled, placed);
    apply_hints(growth, hints, types);
}

gct_growth *gct_growth_new(const gct_snapshot_set *set)
{
    gct_growth *growth = g_new(gct_growth, 1);
    *growth = (gct_growth){.context = set->context,
                           .metadata = set->metadata,
                           .patterns = gct_patterns_new(set->metadata)};
    return growth;
}

void gct_growth_add(gct_growth *growth, const gct_grouping *grouping)
{
    assert(growth->count < GCT_MAX_COMPARED_SNAPSHOTS && !growth->of);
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
    g_free(growth->of);
    g_free(growth);
}
