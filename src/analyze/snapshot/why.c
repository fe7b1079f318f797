#include "analyze/snapshot/why.h"

#include "analyze/snapshot/caveats.h"
#include "analyze/snapshot/dominators.h"
#include "analyze/snapshot/shapes.h"

#include <inttypes.h>

/* Of the path to one object: a longer run of one type folds, and so does the middle of the rest. */
#define MAX_RUN 3U
#define MAX_LINKS 60U

struct answer {
    uint64_t count;
    uint64_t bytes;
    uint64_t retained;
    uint64_t unreached;
    uint64_t doubtful_count;
    uint64_t doubtful_bytes;
};

static struct gct_table *add_paths_table(struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"count", "Objects"},   {"bytes", "Bytes"}, {"retained", "Retained"}, {"depth", "Depth"},
        {"example", "Example"}, {"type", "Type"},   GCT_ROUTE_COLUMNS};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"rows", "Shortest paths"}, columns, G_N_ELEMENTS(columns));
    table->note_key = GCT_ROUTE_KEY;
    return table;
}

static void add_path(struct gct_table *table, const gct_graph *graph, const struct gct_group *group,
                     uint64_t retained, gct_route *route)
{
    if (group->count > 1)
        g_string_append_printf(route->text, " x%" PRIu32, group->count);
    gct_table_add_row(
        table, (struct gct_cell[]){GCT_CELL(COUNT, u, group->count),
                                   GCT_CELL(BYTES, u, group->bytes), GCT_CELL(BYTES, u, retained),
                                   route->root ? GCT_CELL(COUNT, u, group->depth) : GCT_NO_CELL,
                                   GCT_CELL(ADDRESS, u, graph->addresses[group->example]),
                                   gct_text_cell(gct_type_name_of(graph, group->example)),
                                   GCT_ROUTE_CELLS(route)});
}

static void count_if_doubtful(struct answer *answer, const gct_graph *graph, uint32_t object)
{
    if (gct_is_held_doubtfully(graph, object)) {
        answer->doubtful_count++;
        answer->doubtful_bytes += graph->sizes[object];
    }
}

static struct answer explain_types(gct_graph *graph, const bool *is_wanted, struct gct_table *table)
{
    g_autoptr(gct_shapes) shapes = gct_shapes_new(graph->legend);
    g_autoptr(gct_grouping) grouping = gct_group_by_path(shapes, graph, GCT_PATHS_SHORTEST);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    uint32_t shape_count = grouping->groups->len;
    g_autofree uint32_t *apart = gct_new_nones(shape_count);
    g_autofree uint32_t *together = gct_new_nones(shape_count);
    for (uint32_t shape = 0; shape < shape_count; shape++) {
        if (gct_group_at(grouping, shape)->count > 0 &&
            is_wanted[gct_shape_at(shapes, shape)->type]) {
            apart[shape] = shape;
            together[shape] = 0;
        }
    }
    g_autofree uint64_t *retained =
        gct_retained_by_set(tree, grouping->shape_of, apart, shape_count);
    g_autofree uint64_t *in_all = gct_retained_by_set(tree, grouping->shape_of, together, 1);

    struct answer answer = {.retained = in_all[0]};
    for (uint32_t shape = 0; shape < shape_count; shape++) {
        if (apart[shape] == GCT_NONE)
            continue;
        const struct gct_group *group = gct_group_at(grouping, shape);
        g_autoptr(gct_route) route = gct_group_route(grouping, shape);
        add_path(table, graph, group, retained[shape], route);
        answer.count += group->count;
        answer.bytes += group->bytes;
        answer.unreached += route->root ? 0 : group->count;
    }
    for (uint32_t object = 0; graph->doubtful_count > 0 && object < graph->count; object++)
        if (is_wanted[gct_type_of(graph, object)])
            count_if_doubtful(&answer, graph, object);
    gct_table_sort(table, "count");
    gct_table_sort(table, "retained");
    return answer;
}

/* One object of a path, or with an object of GCT_NONE several that are left out. */
struct link {
    uint32_t object;
    uint32_t count;
};

static void shorten(GArray *links)
{
    while (links->len > MAX_LINKS) {
        struct link *middle = &g_array_index(links, struct link, MAX_LINKS / 2);
        *middle = (struct link){GCT_NONE, middle[0].count + middle[1].count};
        g_array_remove_index(links, MAX_LINKS / 2 + 1);
    }
}

/* From the object back to its root. */
static GArray *list_links(const gct_graph *graph, const gct_paths *paths, uint32_t object)
{
    GArray *links = g_array_new(FALSE, FALSE, sizeof(struct link));
    for (bool is_done = false; !is_done;) {
        uint32_t run = 1;
        uint32_t top = object;
        for (uint32_t parent = 0; (parent = paths->parents[top]) != top && parent != GCT_NONE &&
                                  gct_type_of(graph, parent) == gct_type_of(graph, object);
             top = parent)
            run++;
        if (run > MAX_RUN) {
            g_array_append_vals(links, (struct link[]){{object, 1}, {GCT_NONE, run - 2}}, 2);
            object = top;
        }
        g_array_append_vals(links, &(struct link){object, 1}, 1);
        shorten(links);
        is_done = paths->parents[object] == object || paths->parents[object] == GCT_NONE;
        object = paths->parents[object];
    }
    return links;
}

/* Adds the table of the objects on the path, and counts them in `depth`. The route is to be freed.
 */
static gct_route *trace_back(gct_graph *graph, uint32_t object, uint32_t *depth,
                             struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"address", "Address"}, {"count", "Objects"}, {"field", "In field"}, {"type", "Type"}};
    struct gct_table *table = gct_result_add_table(
        result, (struct gct_column){"steps", "From the root on"}, columns, G_N_ELEMENTS(columns));
    table->hides_empty_columns = true;
    g_autoptr(gct_paths) paths = gct_paths_find(graph, GCT_PATHS_SHORTEST);
    g_autoptr(GArray) links = list_links(graph, paths, object);
    if (paths->parents[object] == GCT_NONE) {
        gct_route *route = gct_route_new(NULL, NULL);
        gct_route_add(route, NULL, gct_type_name_of(graph, object));
        return route;
    }
    const struct gct_root *root =
        gct_paths_root(paths, graph, g_array_index(links, struct link, links->len - 1).object);
    gct_route *route = gct_route_new(root->label, root->kind);
    bool follows_gap = false;
    for (guint i = links->len; i-- > 0;) {
        struct link link = g_array_index(links, struct link, i);
        bool is_gap = link.object == GCT_NONE;
        const char *field = is_gap ? NULL : gct_paths_field(paths, graph, link.object);
        const char *type = is_gap ? GCT_ROUTE_GAP : gct_type_name_of(graph, link.object);
        gct_route_add(route, follows_gap ? NULL : field, type);
        gct_table_add_row(
            table, (struct gct_cell[]){
                       is_gap ? GCT_NO_CELL : GCT_CELL(ADDRESS, u, graph->addresses[link.object]),
                       GCT_CELL(COUNT, u, link.count), gct_text_cell(field), gct_text_cell(type)});
        *depth += link.count;
        follows_gap = is_gap;
    }
    return route;
}

static struct answer explain_object(gct_graph *graph, uint32_t object, struct gct_table *table)
{
    struct gct_group group = {.bytes = graph->sizes[object], .count = 1, .example = object};
    g_autoptr(gct_route) route = trace_back(graph, object, &group.depth, table->owner);
    g_autoptr(gct_dominators) tree = gct_dominators_find(graph);
    struct answer answer = {.count = 1, .bytes = group.bytes, .unreached = !route->root};
    for (uint32_t place = 0; place < tree->count; place++)
        if (tree->objects[place] == object)
            answer.retained = gct_retained_at(tree, place);
    count_if_doubtful(&answer, graph, object);
    add_path(table, graph, &group, answer.retained, route);
    return answer;
}

/* Marks the types of this snapshot that have this name. Returns whether there are any. */
static bool want_exactly(const gct_graph *graph, const char *name, bool *is_wanted)
{
    bool found = false;
    for (guint i = 0; i < graph->layouts->len; i++) {
        uint32_t type = g_array_index(graph->layouts, struct gct_layout, i).type;
        found |= is_wanted[type] = strcmp(gct_legend_type_name(graph->legend, type), name) == 0;
    }
    return found;
}

static bool want_loosely(const gct_graph *graph, const gct_names *names, const char *pattern,
                         bool *is_wanted)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) vtables = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    gct_names_search(names, GCT_NAMES_TYPE, pattern, texts, vtables);
    bool found = false;
    for (guint i = 0; i < graph->layouts->len; i++) {
        uint32_t type = g_array_index(graph->layouts, struct gct_layout, i).type;
        found |= is_wanted[type] =
            g_hash_table_contains(texts, gct_legend_type_name(graph->legend, type));
    }
    return found;
}

static void add_notices(const gct_graph *graph, const struct gct_why_query *query,
                        struct answer answer, struct gct_result *result)
{
    if (answer.count == 0)
        gct_result_add_notice(
            result, "snapshot %" PRIu32 " has no object %s \"%s\"; %s", graph->snapshot->number,
            query->is_address ? "at" : "of the type", query->type,
            query->is_address ? "objects move, so an address holds for one snapshot"
                              : "`gctrail heap` lists its types");
    if (answer.doubtful_count > 0)
        gct_result_add_notice(result,
                              "%" PRIu64 " of these are held only through doubtful references: "
                              "pointers into an object, or words of one with a layout of its own",
                              answer.doubtful_count);
    if (answer.unreached > 0 && !graph->snapshot->flaw)
        gct_result_add_notice(result,
                              "no recorded root holds %" PRIu64
                              " of these: weak roots hold nothing, "
                              "and the runtime may have roots that it does not report",
                              answer.unreached);
}

bool gct_analyze_why(const gct_snapshots *snapshots, gct_graph *graph,
                     const struct gct_why_query *query, struct gct_result *result)
{
    g_autofree bool *is_wanted = GCT_NEW_ARRAY0(bool, gct_legend_type_count(graph->legend));
    bool is_exact = want_exactly(graph, query->type, is_wanted);
    uint32_t object =
        query->is_address && !is_exact ? gct_graph_object_around(graph, query->address) : GCT_NONE;
    struct gct_table *table = add_paths_table(result);
    struct answer answer = {0};
    if (object != GCT_NONE)
        answer = explain_object(graph, object, table);
    else if (is_exact || want_loosely(graph, snapshots->subject->names, query->type, is_wanted))
        answer = explain_types(graph, is_wanted, table);

    gct_describe_snapshot(snapshots, graph, result);
    gct_result_add_fact(result, "count", "Objects", GCT_CELL(COUNT, u, answer.count));
    gct_result_add_fact(result, "bytes", "Bytes", GCT_CELL(BYTES, u, answer.bytes));
    gct_result_add_fact(result, "retained", "Retained", GCT_CELL(BYTES, u, answer.retained));
    gct_result_add_fact(result, "unreached_count", answer.unreached ? "Held by no root" : NULL,
                        GCT_CELL(COUNT, u, answer.unreached));
    gct_add_doubtful_facts(answer.doubtful_count, answer.doubtful_bytes, result);
    add_notices(graph, query, answer, result);
    if (object != GCT_NONE)
        is_wanted[gct_type_of(graph, object)] = true;
    for (uint32_t type = 0; type < gct_legend_type_count(graph->legend); type++)
        if (is_wanted[type] && gct_tell_if_batched(snapshots, type, result))
            break;
    return answer.count > 0;
}
