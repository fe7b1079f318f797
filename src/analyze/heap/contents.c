/* Adds up the groups of one snapshot by type and by kind of root, and finds its top dominators. */
#include "analyze/heap/contents.h"

#define MAX_DOMINATORS 10U
/* A dominator is listed only if it retains at least a thousandth of the heap. */
#define MIN_DOMINATOR_DIVISOR 1000U

/* Compares two items whose first member is a struct gct_object_total. */
static int compare_bytes(const void *left, const void *right)
{
    return gct_order(((const struct gct_object_total *)right)->bytes,
                     ((const struct gct_object_total *)left)->bytes);
}

/* Both arrays are by type. `retained` may be NULL. */
static GArray *list_types(const gct_graph *graph, const struct gct_object_total *totals,
                          const uint64_t *retained)
{
    GArray *types = g_array_new(FALSE, FALSE, sizeof(struct gct_heap_type));
    for (uint32_t type = 0; type < gct_metadata_type_count(graph->metadata); type++) {
        struct gct_heap_type item = {totals[type], gct_metadata_type_name(graph->metadata, type),
                                     retained ? retained[type] : 0};
        if (item.objects.count > 0)
            g_array_append_val(types, item);
    }
    g_array_sort(types, compare_bytes);
    return types;
}

static void add_types(gct_heap_contents *contents, const gct_graph *graph,
                      const gct_grouping *grouping, const gct_dominators *tree)
{
    uint32_t type_count = gct_metadata_type_count(graph->metadata);
    g_autofree struct gct_object_total *totals =
        GCT_NEW_ARRAY0(struct gct_object_total, type_count);
    g_autofree struct gct_object_total *ambiguous =
        GCT_NEW_ARRAY0(struct gct_object_total, type_count);
    g_autofree uint32_t *type_of = gct_new_nones(grouping->groups->len);
    for (uint32_t pattern = 0; pattern < grouping->groups->len; pattern++) {
        const struct gct_group *group = gct_group_at(grouping, pattern);
        if (group->count == 0)
            continue;
        uint32_t type = type_of[pattern] = gct_pattern_at(grouping->patterns, pattern)->type;
        struct gct_object_total members = gct_ambiguous_members(grouping, pattern);
        gct_add_objects(&totals[type], group->count, group->bytes);
        gct_add_objects(&ambiguous[type], members.count, members.bytes);
        gct_add_objects(&contents->ambiguous, members.count, members.bytes);
    }
    g_autofree uint64_t *retained =
        gct_retained_by_set(tree, grouping->pattern_of, type_of, type_count);
    contents->types = list_types(graph, totals, retained);
    if (graph->certainty)
        contents->ambiguous_types = list_types(graph, ambiguous, NULL);
    for (uint32_t type = 0; type < type_count; type++)
        contents->has_batches |= gct_metadata_is_batch(graph->metadata, type);
}

/* Stores the positions of the top dominators that retain the most, largest first. Returns how many
 * it stored. */
static size_t find_largest(const gct_dominators *tree, uint32_t largest[MAX_DOMINATORS + 1])
{
    size_t count = 0;
    for (uint32_t position = 0; position < tree->count; position = tree->ends[position]) {
        size_t at = count;
        for (; at > 0 && gct_retained_at(tree, largest[at - 1]) < gct_retained_at(tree, position);
             at--)
            largest[at] = largest[at - 1];
        largest[at] = position;
        count = MIN(count + 1, MAX_DOMINATORS);
    }
    return count;
}

/* Descends from the position for as long as one child retains four fifths of the bytes. It stops at
 * a child that has the type of its parent, because the parent is then the head of a list. */
static uint32_t find_core(const gct_graph *graph, const gct_dominators *tree, uint32_t position)
{
    uint64_t most = gct_retained_at(tree, position) - gct_retained_at(tree, position) / 5;
    for (uint32_t child = position + 1; child < tree->ends[position];) {
        if (gct_retained_at(tree, child) < MAX(most, 1))
            child = tree->ends[child];
        else if (gct_type_of(graph, tree->objects[child]) !=
                 gct_type_of(graph, tree->objects[position]))
            position = child++;
        else
            break;
    }
    return position;
}

static void clear_dominator(void *dominator)
{
    gct_route_clear(&((struct gct_top_dominator *)dominator)->route);
}

static GArray *list_dominators(const gct_graph *graph, const gct_grouping *grouping,
                               const gct_dominators *tree)
{
    GArray *dominators = g_array_new(FALSE, FALSE, sizeof(struct gct_top_dominator));
    g_array_set_clear_func(dominators, clear_dominator);
    uint32_t largest[MAX_DOMINATORS + 1];
    size_t count = find_largest(tree, largest);
    for (size_t i = 0; i < count; i++) {
        uint32_t position = largest[i];
        if (gct_retained_at(tree, position) < graph->bytes / MIN_DOMINATOR_DIVISOR)
            break;
        uint32_t object = tree->objects[position];
        uint32_t core = tree->objects[find_core(graph, tree, position)];
        struct gct_top_dominator dominator = {
            .address = graph->addresses[object],
            .type = gct_type_name_of(graph, object),
            .retained = {tree->ends[position] - position, gct_retained_at(tree, position)},
            .core_address = graph->addresses[core],
            .core_type = core != object ? gct_type_name_of(graph, core) : NULL,
            .route = gct_member_route(grouping, object)};
        g_array_append_val(dominators, dominator);
    }
    return dominators;
}

static struct gct_root_kind_total *total_of_kind(gct_keyed_array *totals, const char *kind)
{
    struct gct_root_kind_total *total = gct_keyed_item(totals, (uintptr_t)kind);
    total->kind = kind;
    return total;
}

static GArray *list_root_kinds(const gct_graph *graph, const gct_grouping *grouping)
{
    g_auto(gct_keyed_array) totals = gct_keyed_array_new(sizeof(struct gct_root_kind_total));
    for (guint i = 0; i < graph->roots->len; i++)
        total_of_kind(&totals, gct_root_at(graph, i)->kind)->roots++;
    for (uint32_t pattern = 0; pattern < grouping->groups->len; pattern++) {
        const char *kind = gct_pattern_at(grouping->patterns, pattern)->root_kind;
        const struct gct_group *group = gct_group_at(grouping, pattern);
        if (kind)
            gct_add_objects(&total_of_kind(&totals, kind)->objects, group->count, group->bytes);
    }
    g_array_sort(totals.items, compare_bytes);
    return g_steal_pointer(&totals.items);
}

gct_heap_contents *gct_heap_contents_of(const gct_graph *graph, const gct_grouping *grouping,
                                        const gct_dominators *tree)
{
    gct_heap_contents *contents = g_new(gct_heap_contents, 1);
    *contents = (gct_heap_contents){
        .references = graph->reference_count,
        .unreached = {graph->count - tree->count, graph->bytes - tree->bytes_before[tree->count]},
        .dominators = list_dominators(graph, grouping, tree),
        .root_kinds = list_root_kinds(graph, grouping)};
    add_types(contents, graph, grouping, tree);
    return contents;
}

void gct_heap_contents_free(gct_heap_contents *contents)
{
    g_array_unref(contents->types);
    g_array_unref(contents->dominators);
    g_array_unref(contents->root_kinds);
    g_clear_pointer(&contents->ambiguous_types, g_array_unref);
    g_free(contents);
}
