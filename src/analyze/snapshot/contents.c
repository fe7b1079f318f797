#include "analyze/snapshot/contents.h"

#include "analyze/snapshot/caveats.h"
#include "analyze/snapshot/dominators.h"
#include "analyze/snapshot/shapes.h"

#define DOMINATOR_ROWS 10U
#define LEAST_DOMINATOR_PART 1000U /* of the heap */

struct total {
    uint64_t count;
    uint64_t bytes;
};

static struct gct_cell share_of(const gct_graph *graph, uint64_t bytes)
{
    return GCT_CELL(FRACTION, f, (double)bytes / (double)MAX(graph->bytes, 1));
}

static void add_types(const gct_graph *graph, const gct_grouping *grouping,
                      const gct_dominators *tree, struct gct_result *result)
{
    uint32_t type_count = gct_legend_type_count(graph->legend);
    g_autofree struct total *totals = GCT_NEW_ARRAY0(struct total, type_count);
    g_autofree uint32_t *types = gct_new_nones(grouping->groups->len);
    for (uint32_t shape = 0; shape < grouping->groups->len; shape++) {
        const struct gct_group *group = gct_group_at(grouping, shape);
        if (group->count == 0)
            continue;
        types[shape] = gct_shape_at(grouping->shapes, shape)->type;
        totals[types[shape]].count += group->count;
        totals[types[shape]].bytes += group->bytes;
    }
    g_autofree uint64_t *retained =
        gct_retained_by_set(tree, grouping->shape_of, types, type_count);

    static const struct gct_column columns[] = {{"bytes", "Bytes"},
                                                {"share", "Share"},
                                                {"retained", "Retained"},
                                                {"count", "Objects"},
                                                {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(result, (struct gct_column){"rows", "Types"},
                                                   columns, G_N_ELEMENTS(columns));
    for (uint32_t type = 0; type < type_count; type++)
        if (totals[type].count > 0)
            gct_table_add_row(table, (struct gct_cell[]){
                                         GCT_CELL(BYTES, u, totals[type].bytes),
                                         share_of(graph, totals[type].bytes),
                                         GCT_CELL(BYTES, u, retained[type]),
                                         GCT_CELL(COUNT, u, totals[type].count),
                                         gct_text_cell(gct_legend_type_name(graph->legend, type))});
    gct_table_sort(table, "bytes");
}

static void add_doubtful_types(const gct_graph *graph, struct gct_result *result)
{
    uint32_t type_count = gct_legend_type_count(graph->legend);
    g_autofree struct total *totals = GCT_NEW_ARRAY0(struct total, type_count);
    for (uint32_t object = 0; object < graph->count; object++) {
        if (gct_is_held_doubtfully(graph, object)) {
            totals[gct_type_of(graph, object)].count++;
            totals[gct_type_of(graph, object)].bytes += graph->sizes[object];
        }
    }
    static const struct gct_column columns[] = {
        {"bytes", "Bytes"}, {"share", "Share"}, {"count", "Objects"}, {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"doubtful", "Held only through doubtful references"}, columns,
        G_N_ELEMENTS(columns));
    for (uint32_t type = 0; type < type_count; type++)
        if (totals[type].count > 0)
            gct_table_add_row(table, (struct gct_cell[]){
                                         GCT_CELL(BYTES, u, totals[type].bytes),
                                         share_of(graph, totals[type].bytes),
                                         GCT_CELL(COUNT, u, totals[type].count),
                                         gct_text_cell(gct_legend_type_name(graph->legend, type))});
    gct_table_sort(table, "bytes");
}

/* The places of the largest objects that only the roots dominate, largest first. */
static size_t find_largest(const gct_dominators *tree, uint32_t largest[DOMINATOR_ROWS + 1])
{
    size_t count = 0;
    for (uint32_t place = 0; place < tree->count; place = tree->ends[place]) {
        size_t at = count;
        for (; at > 0 && gct_retained_at(tree, largest[at - 1]) < gct_retained_at(tree, place);
             at--)
            largest[at] = largest[at - 1];
        largest[at] = place;
        count = MIN(count + 1, DOMINATOR_ROWS);
    }
    return count;
}

/* Goes down through mere owners to where the bytes spread out: an array, or the head of a list. */
static uint32_t find_core(const gct_graph *graph, const gct_dominators *tree, uint32_t place)
{
    uint64_t most = gct_retained_at(tree, place) - gct_retained_at(tree, place) / 5;
    for (uint32_t child = place + 1; child < tree->ends[place];) {
        if (gct_retained_at(tree, child) < MAX(most, 1))
            child = tree->ends[child];
        else if (gct_type_of(graph, tree->objects[child]) !=
                 gct_type_of(graph, tree->objects[place]))
            place = child++;
        else
            break;
    }
    return place;
}

static void add_dominators(const gct_graph *graph, const gct_grouping *grouping,
                           const gct_dominators *tree, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"retained", "Retained"},        {"share", "Share"}, {"count", "Objects"},
        {"address", "Address"},          {"type", "Type"},   {"core", NULL},
        {"core_type", "Mostly through"}, GCT_ROUTE_COLUMNS};
    struct gct_table *table =
        gct_result_add_table(result, (struct gct_column){"dominators", "Biggest dominators"},
                             columns, G_N_ELEMENTS(columns));
    table->note_key = GCT_ROUTE_KEY;
    table->hides_empty_columns = true;
    uint32_t largest[DOMINATOR_ROWS + 1];
    size_t count = find_largest(tree, largest);
    for (size_t i = 0; i < count; i++) {
        uint32_t place = largest[i];
        if (gct_retained_at(tree, place) < graph->bytes / LEAST_DOMINATOR_PART)
            break;
        uint32_t object = tree->objects[place];
        uint32_t core = tree->objects[find_core(graph, tree, place)];
        g_autoptr(gct_route) route = gct_member_route(grouping, object);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       GCT_CELL(BYTES, u, gct_retained_at(tree, place)),
                       share_of(graph, gct_retained_at(tree, place)),
                       GCT_CELL(COUNT, u, tree->ends[place] - place),
                       GCT_CELL(ADDRESS, u, graph->addresses[object]),
                       gct_text_cell(gct_type_name_of(graph, object)),
                       core != object ? GCT_CELL(ADDRESS, u, graph->addresses[core]) : GCT_NO_CELL,
                       gct_text_cell(core != object ? gct_type_name_of(graph, core) : NULL),
                       GCT_ROUTE_CELLS(route)});
    }
}

struct root_total {
    const char *kind;
    uint64_t roots;
    struct total held;
};

static struct root_total *total_of_kind(GArray *totals, struct gct_numbering *kinds,
                                        const char *kind)
{
    uint32_t number = gct_number(kinds, (uintptr_t)kind);
    if (number == totals->len)
        g_array_append_vals(totals, &(struct root_total){.kind = kind}, 1);
    return &g_array_index(totals, struct root_total, number);
}

static void add_root_kinds(const gct_graph *graph, const gct_grouping *grouping,
                           struct gct_result *result)
{
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(struct root_total));
    struct gct_numbering kinds = gct_numbering_new();
    for (guint i = 0; i < graph->roots->len; i++)
        total_of_kind(totals, &kinds, gct_root_at(graph, i)->kind)->roots++;
    for (uint32_t shape = 0; shape < grouping->groups->len; shape++) {
        const char *kind = gct_shape_at(grouping->shapes, shape)->root_kind;
        if (!kind)
            continue;
        struct total *held = &total_of_kind(totals, &kinds, kind)->held;
        held->count += gct_group_at(grouping, shape)->count;
        held->bytes += gct_group_at(grouping, shape)->bytes;
    }
    gct_numbering_clear(&kinds);

    static const struct gct_column columns[] = {{"bytes", "Bytes"},
                                                {"share", "Share"},
                                                {"count", "Objects"},
                                                {"roots", "Roots"},
                                                {"kind", "Kind"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"root_kinds", "By kind of the nearest root"}, columns,
        G_N_ELEMENTS(columns));
    for (guint i = 0; i < totals->len; i++) {
        struct root_total total = g_array_index(totals, struct root_total, i);
        gct_table_add_row(table, (struct gct_cell[]){GCT_CELL(BYTES, u, total.held.bytes),
                                                     share_of(graph, total.held.bytes),
                                                     GCT_CELL(COUNT, u, total.held.count),
                                                     GCT_CELL(COUNT, u, total.roots),
                                                     gct_text_cell(total.kind)});
    }
    gct_table_sort(table, "bytes");
}

static void add_totals(const gct_graph *graph, const gct_dominators *tree,
                       struct gct_result *result)
{
    uint32_t unreached = graph->count - tree->count;
    gct_result_add_fact(result, "count", "Objects", GCT_CELL(COUNT, u, graph->count));
    gct_result_add_fact(result, "bytes", "Bytes", GCT_CELL(BYTES, u, graph->bytes));
    gct_result_add_fact(result, "references", "References",
                        GCT_CELL(COUNT, u, graph->reference_count));
    gct_result_add_fact(result, "roots", "Roots", GCT_CELL(COUNT, u, graph->logged_roots));
    gct_result_add_fact(result, "unreached_count", unreached ? "Held by no root" : NULL,
                        GCT_CELL(COUNT, u, unreached));
    gct_result_add_fact(result, "unreached_bytes", unreached ? "Their bytes" : NULL,
                        GCT_CELL(BYTES, u, graph->bytes - tree->bytes_before[tree->count]));
    gct_add_doubtful_facts(graph->doubtful_count, graph->doubtful_bytes, result);
}

void gct_analyze_heap(const gct_snapshots *snapshots, gct_graph *graph, struct gct_result *result)
{
    g_autoptr(gct_shapes) shapes = gct_shapes_new(graph->legend);
    g_autoptr(gct_grouping) grouping = gct_group_by_path(shapes, graph, GCT_PATHS_SHORTEST);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    gct_describe_snapshot(snapshots, graph, result);
    add_totals(graph, tree, result);
    add_types(graph, grouping, tree, result);
    add_dominators(graph, grouping, tree, result);
    add_root_kinds(graph, grouping, result);
    if (graph->certainty)
        add_doubtful_types(graph, result);
    for (uint32_t type = 0; type < gct_legend_type_count(graph->legend); type++)
        if (gct_tell_if_batched(snapshots, type, result))
            break;
}
