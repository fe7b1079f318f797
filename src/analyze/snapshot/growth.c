#include "analyze/snapshot/growth.h"

#include "analyze/snapshot/caveats.h"

#include <math.h>
#include <stdlib.h>

/* If a type's total changes by less than this part of a shape's growth, its objects have only
 * changed hands. */
#define HANDOVER_PART 10

struct size {
    uint64_t bytes;
    uint64_t count;
};

/* The `index`th of GCT_MAX_SERIES among more: the ends, and one from each stretch between. Their
 * places in the stretches vary, since even steps through a sawtooth can look like a ramp. */
static guint pick(guint index, guint count)
{
    if (count <= GCT_MAX_SERIES || index == 0)
        return index;
    if (index == GCT_MAX_SERIES - 1)
        return count - 1;
    uint64_t first = 1 + (uint64_t)(index - 1) * (count - 2) / (GCT_MAX_SERIES - 2);
    uint64_t end = 1 + (uint64_t)index * (count - 2) / (GCT_MAX_SERIES - 2);
    return (guint)(first + (uint64_t)(fmod(index * G_SQRT2, 1) * (double)(end - first)));
}

static void read_snapshot(gct_growth *growth, struct gct_snapshot *snapshot,
                          struct gct_result *result)
{
    g_autoptr(gct_graph) graph = gct_graph_load(growth->snapshots, snapshot);
    if (snapshot->flaw)
        return;
    gct_add_oddities(graph, result);
    g_autoptr(gct_grouping) grouping = gct_group_by_path(growth->shapes, graph, GCT_PATHS_LASTING);
    growth->shape_count = grouping->groups->len;
    GArray *sizes = g_array_sized_new(FALSE, FALSE, sizeof(struct size), growth->shape_count);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++) {
        const struct gct_group *group = gct_group_at(grouping, shape);
        g_array_append_vals(sizes, (&(struct size){group->bytes, group->count}), 1);
    }
    growth->read[growth->count] = snapshot;
    growth->heap_bytes[growth->count] = graph->bytes;
    growth->groups[growth->count++] = sizes;
}

static void read_snapshots(gct_growth *growth, struct gct_result *result)
{
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    for (guint i = 0; i < growth->snapshots->list->len; i++)
        if (!gct_snapshot_at(growth->snapshots, i)->flaw)
            g_ptr_array_add(whole, gct_snapshot_at(growth->snapshots, i));
    for (guint i = 0; i < MIN(whole->len, GCT_MAX_SERIES); i++)
        read_snapshot(growth, whole->pdata[pick(i, whole->len)], result);
}

static struct size size_of(const gct_growth *growth, size_t snapshot, uint32_t shape)
{
    const GArray *sizes = growth->groups[snapshot];
    return shape < sizes->len ? g_array_index(sizes, struct size, shape) : (struct size){0};
}

void gct_series_add(struct gct_series *series, const gct_growth *growth, uint32_t shape)
{
    for (size_t i = 0; i < growth->count; i++)
        series->bytes[i] += size_of(growth, i, shape).bytes;
    series->first_count += size_of(growth, 0, shape).count;
    series->last_count += size_of(growth, growth->count - 1, shape).count;
}

struct gct_series gct_suspect_series(const gct_growth *growth, const struct gct_suspect *suspect)
{
    struct gct_series series = {0};
    for (guint i = 0; i < suspect->members->len; i++)
        gct_series_add(&series, growth, g_array_index(suspect->members, uint32_t, i));
    return series;
}

static int64_t growth_of(const gct_growth *growth, uint32_t shape)
{
    return (int64_t)size_of(growth, growth->count - 1, shape).bytes -
           (int64_t)size_of(growth, 0, shape).bytes;
}

static const struct gct_shape *shape_at(const gct_growth *growth, uint32_t shape)
{
    return gct_shape_at(growth->shapes, shape);
}

static const char *type_of(const gct_growth *growth, uint32_t shape)
{
    return gct_legend_type_name(growth->snapshots->legend, shape_at(growth, shape)->type);
}

static bool is_array(const gct_growth *growth, uint32_t shape)
{
    return shape_at(growth, shape)->steps > 0 && g_str_has_suffix(type_of(growth, shape), "]");
}

/* By type; to be freed. */
static struct gct_series *sum_types(const gct_growth *growth)
{
    struct gct_series *types =
        GCT_NEW_ARRAY0(struct gct_series, gct_legend_type_count(growth->snapshots->legend));
    for (uint32_t shape = 0; shape < growth->shape_count; shape++)
        if (shape_at(growth, shape)->steps > 0)
            gct_series_add(&types[shape_at(growth, shape)->type], growth, shape);
    return types;
}

static enum gct_trend judge(const gct_growth *growth, const struct gct_series *series)
{
    enum gct_trend trend = gct_judge_trend(series->bytes, growth->count);
    /* A single object that arrives, and then moves to a larger slot, has risen twice. */
    bool is_trifle = series->last_count < series->first_count + 2 &&
                     gct_series_growth(series, growth) < GCT_LEAST_GROWTH_BYTES;
    return trend == GCT_TREND_GROWING && is_trifle ? GCT_TREND_SETTLED : trend;
}

static enum gct_trend judge_shape(const gct_growth *growth, uint32_t shape,
                                  const struct gct_series *types)
{
    int64_t grown = growth_of(growth, shape);
    if (grown <= 0 || llabs(gct_series_growth(&types[shape_at(growth, shape)->type], growth)) <
                          grown / HANDOVER_PART)
        return GCT_TREND_STEADY;
    struct gct_series series = {0};
    gct_series_add(&series, growth, shape);
    return judge(growth, &series);
}

static uint32_t add_suspect(gct_growth *growth, enum gct_trend trend)
{
    struct gct_suspect suspect = {trend, GCT_NONE, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    g_array_append_val(growth->suspects, suspect);
    return growth->suspects->len - 1;
}

static void add_member(gct_growth *growth, uint32_t suspect, uint32_t shape)
{
    growth->suspect_of[shape] = suspect;
    g_array_append_val(g_array_index(growth->suspects, struct gct_suspect, suspect).members, shape);
}

/* A suspect begins at the topmost free shape with this trend, or at the array that holds it. */
static void gather_subtrees(gct_growth *growth, const uint8_t *trends, enum gct_trend trend)
{
    g_autofree bool *is_top = GCT_NEW_ARRAY0(bool, growth->shape_count);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++) {
        uint32_t parent = shape_at(growth, shape)->parent;
        if (trends[shape] == trend && growth->suspect_of[shape] == GCT_NONE)
            is_top[is_array(growth, parent) ? parent : shape] = true;
    }
    g_autofree uint32_t *under = gct_new_nones(growth->shape_count);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++) {
        if (shape_at(growth, shape)->steps == 0)
            continue;
        under[shape] = under[shape_at(growth, shape)->parent];
        if (under[shape] == GCT_NONE && is_top[shape])
            under[shape] = add_suspect(growth, trend);
        if (under[shape] != GCT_NONE && growth->suspect_of[shape] == GCT_NONE &&
            growth_of(growth, shape) > 0)
            add_member(growth, under[shape], shape);
    }
}

/* A type can grow while none of its shapes does, if its paths change or keep getting more. */
static void gather_scattered(gct_growth *growth, const struct gct_series *types)
{
    uint32_t type_count = gct_legend_type_count(growth->snapshots->legend);
    g_autofree int64_t *explained = GCT_NEW_ARRAY0(int64_t, type_count);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++)
        if (growth->suspect_of[shape] != GCT_NONE)
            explained[shape_at(growth, shape)->type] += growth_of(growth, shape);
    g_autofree uint32_t *suspects = gct_new_nones(type_count);
    for (uint32_t type = 0; type < type_count; type++)
        if (explained[type] < gct_series_growth(&types[type], growth) / 2 &&
            judge(growth, &types[type]) == GCT_TREND_GROWING)
            suspects[type] = add_suspect(growth, GCT_TREND_GROWING);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++) {
        uint32_t type = shape_at(growth, shape)->type;
        if (type != GCT_NONE && suspects[type] != GCT_NONE && growth->suspect_of[shape] == GCT_NONE)
            add_member(growth, suspects[type], shape);
    }
}

/* People know a leak by their own class, and not by the library's collections on the way to it. */
static int rank_as_name(const gct_growth *growth, uint32_t shape, bool holds_most)
{
    if (size_of(growth, growth->count - 1, shape).count <= size_of(growth, 0, shape).count)
        return 0;
    bool is_own = !is_array(growth, shape) && !g_str_has_prefix(type_of(growth, shape), "System.");
    return is_own && holds_most ? 2 : 1;
}

static void name_suspects(gct_growth *growth)
{
    /* By shape: its growth, and that of the members of its suspect that hang from it. */
    g_autofree int64_t *held = GCT_NEW_ARRAY0(int64_t, growth->shape_count);
    g_autofree int64_t *totals = GCT_NEW_ARRAY0(int64_t, growth->suspects->len);
    for (uint32_t shape = growth->shape_count; shape-- > 0;) {
        uint32_t suspect = growth->suspect_of[shape];
        if (suspect == GCT_NONE)
            continue;
        held[shape] += growth_of(growth, shape);
        totals[suspect] += growth_of(growth, shape);
        if (growth->suspect_of[shape_at(growth, shape)->parent] == suspect)
            held[shape_at(growth, shape)->parent] += held[shape];
    }
    for (guint i = 0; i < growth->suspects->len; i++) {
        struct gct_suspect *suspect = &g_array_index(growth->suspects, struct gct_suspect, i);
        int best = -1;
        for (guint k = 0; k < suspect->members->len; k++) {
            uint32_t shape = g_array_index(suspect->members, uint32_t, k);
            int rank = rank_as_name(growth, shape, held[shape] >= totals[i] / 2);
            if (rank > best || (rank == best && held[shape] > held[suspect->shape])) {
                best = rank;
                suspect->shape = shape;
            }
        }
    }
}

static void find_suspects(gct_growth *growth)
{
    g_autofree struct gct_series *types = sum_types(growth);
    g_autofree uint8_t *trends = GCT_NEW_ARRAY(uint8_t, growth->shape_count);
    for (uint32_t shape = 0; shape < growth->shape_count; shape++)
        trends[shape] = (uint8_t)judge_shape(growth, shape, types);
    gather_subtrees(growth, trends, GCT_TREND_GROWING);
    gather_scattered(growth, types);
    gather_subtrees(growth, trends, GCT_TREND_SETTLED);
    name_suspects(growth);
}

static void clear_suspect(void *suspect)
{
    g_array_unref(((struct gct_suspect *)suspect)->members);
}

struct gct_growth *gct_growth_find(const gct_snapshots *snapshots, struct gct_result *result)
{
    gct_growth *growth = g_new(gct_growth, 1);
    *growth = (gct_growth){.snapshots = snapshots,
                           .shapes = gct_shapes_new(snapshots->legend),
                           .suspects = g_array_new(FALSE, FALSE, sizeof(struct gct_suspect))};
    g_array_set_clear_func(growth->suspects, clear_suspect);
    read_snapshots(growth, result);
    growth->suspect_of = gct_new_nones(growth->shape_count);
    if (growth->count >= 2)
        find_suspects(growth);
    return growth;
}

void gct_growth_free(struct gct_growth *growth)
{
    for (size_t i = 0; i < growth->count; i++)
        g_array_unref(growth->groups[i]);
    gct_shapes_free(growth->shapes);
    g_array_unref(growth->suspects);
    g_free(growth->suspect_of);
    g_free(growth);
}
