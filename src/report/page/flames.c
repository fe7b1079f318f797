/* Builds flame graphs from the weighted stacks of a profile, both upright and inverted. */
#include "report/page/flames.h"

#include "analyze/profile/counts.h"
#include "analyze/profile/cpu_sums.h"
#include "base/arithmetic.h"
#include "report/allocs.h"
#include "report/page/flame_graph.h"
#include "report/source_cells.h"

/* The part of a weighted stack that a graph has yet to take in. */
struct path {
    const char *type;              /* the allocated type, or NULL for a CPU sample */
    const struct gct_stack *stack; /* the frames of code */
    uint64_t amount;
    struct gct_stack *node; /* in an inverted graph, the node that the path has reached */
};

/* A flame graph of code. */
struct graph {
    gct_flame_graph flame;
    const GPtrArray *labels; /* by the index of a frame */
    struct gct_counts lines; /* the weight of each location (`what`) at each node (`where`) */
};

static struct graph new_graph(const GPtrArray *labels)
{
    struct graph graph = {.flame = gct_flame_graph_new(), .labels = labels};
    gct_counts_init(&graph.lines);
    return graph;
}

static enum gct_flame_kind kind_of(const struct gct_method *frame)
{
    if (g_str_equal(frame->name, GCT_UNKNOWN_SITE))
        return GCT_FLAME_NOTE;
    return frame->rank < GCT_SITE_OWN ? GCT_FLAME_LIBRARY : GCT_FLAME_OWN_CODE;
}

static struct gct_stack *push_code(void *target, struct gct_stack *parent,
                                   struct gct_method *method)
{
    struct graph *graph = target;
    return gct_flame_push_limited(&graph->flame, parent, graph->labels->pdata[method->index],
                                  kind_of(method));
}

static void count_line(struct graph *graph, const struct gct_stack *node,
                       const struct gct_method *frame, uint64_t amount)
{
    if (frame->location && frame->location->file &&
        gct_flame_bar(&graph->flame, node)->kind != GCT_FLAME_NOTE)
        gct_counts_add(&graph->lines, (struct gct_count){frame->location, node, 0, amount});
}

/* Gives each node its heaviest line, adds the graph to the result, and frees it. */
static void finish_graph(struct graph *graph, const char *key, enum gct_cell_type unit,
                         struct gct_result *result)
{
    for (guint i = 0; i < graph->lines.all->len; i++) {
        const struct gct_count *line = gct_count_at(&graph->lines, i);
        struct gct_flame_bar *bar = gct_flame_bar(&graph->flame, line->where);
        if (line->amount > bar->line_total) {
            bar->line = line->what;
            bar->line_total = line->amount;
        }
    }
    gct_report_flame_graph(&graph->flame, key, unit, result);
    gct_counts_clear(&graph->lines);
    gct_flame_graph_clear(&graph->flame);
}

static void add_graph(const gct_stack_tree *source, const GArray *paths, const GPtrArray *labels,
                      const char *key, enum gct_cell_type unit, struct gct_result *result)
{
    struct graph graph = new_graph(labels);
    g_auto(gct_stack_copier) copier =
        gct_stack_copier_new(source, graph.flame.tree->empty, push_code, &graph);
    uint64_t *totals = g_new0(uint64_t, source->stacks->len);
    for (guint i = 0; i < paths->len; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);
        struct gct_stack *node = gct_copy_stack(&copier, path->stack);
        if (path->type)
            node = gct_flame_push(&graph.flame, node, path->type, GCT_FLAME_TYPE);
        gct_flame_add_weight(&graph.flame, node, path->amount);
        totals[path->stack->index] = gct_capped_sum(totals[path->stack->index], path->amount);
    }
    for (guint i = source->stacks->len; i-- > 1;) {
        const struct gct_stack *stack = source->stacks->pdata[i];
        totals[stack->caller->index] = gct_capped_sum(totals[stack->caller->index], totals[i]);
        if (totals[i] > 0)
            count_line(&graph, copier.copies[i], stack->method, totals[i]);
    }
    g_free(totals);
    finish_graph(&graph, key, unit, result);
}

/* Whether the node is among `shown`, which is sorted by total and then by index. */
static bool is_shown(const gct_flame_graph *flame, const GPtrArray *shown,
                     const struct gct_stack *node)
{
    if (shown->len == 0)
        return false;
    const struct gct_stack *last = shown->pdata[shown->len - 1];
    uint64_t total = gct_flame_bar(flame, node)->total;
    uint64_t last_total = gct_flame_bar(flame, last)->total;
    return total > last_total || (total == last_total && node->index <= last->index);
}

/* Extends each path by its next caller. If a path has no more callers, or its node is too light to
 * be shown, its amount goes to that node and the path is removed. */
static void extend_paths(struct graph *graph, GArray *paths, const GPtrArray *shown)
{
    gct_flame_graph *flame = &graph->flame;
    guint remaining = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct path path = g_array_index(paths, struct path, i);
        struct gct_stack *next = path.stack->method && is_shown(flame, shown, path.node)
                                     ? push_code(graph, path.node, path.stack->method)
                                     : path.node;
        if (next == path.node) {
            gct_flame_add_weight(flame, path.node, path.amount);
            continue;
        }
        count_line(graph, next, path.stack->method, path.amount);
        g_array_index(paths, struct path, remaining++) =
            (struct path){NULL, path.stack->caller, path.amount, next};
    }
    g_array_set_size(paths, remaining);
}

/* Stacks that are read from their innermost frame share few nodes, so a whole inverted tree would
 * be huge. This builds one level at a time, and only below the nodes that are heavy enough to be
 * shown. It empties `paths`. */
static void add_inverted_graph(GArray *paths, const GPtrArray *labels, const char *key,
                               enum gct_cell_type unit, struct gct_result *result)
{
    struct graph graph = new_graph(labels);
    gct_flame_graph *flame = &graph.flame;
    uint64_t whole = 0;
    for (guint i = 0; i < paths->len; i++) {
        struct path *path = &g_array_index(paths, struct path, i);
        path->node = flame->tree->empty;
        if (path->type)
            path->node = gct_flame_push(flame, path->node, path->type, GCT_FLAME_TYPE);
        whole = gct_capped_sum(whole, path->amount);
    }
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t first_new = 0; paths->len > 0;) {
        for (guint i = 0; i < paths->len; i++) {
            const struct path *path = &g_array_index(paths, struct path, i);
            struct gct_flame_bar *bar = gct_flame_bar(flame, path->node);
            bar->total = gct_capped_sum(bar->total, path->amount);
        }
        gct_flame_rank_nodes(flame, shown, first_new, whole);
        first_new = flame->bars->len;
        extend_paths(&graph, paths, shown);
    }
    finish_graph(&graph, key, unit, result);
}

GPtrArray *gct_label_cpu_frames(const struct gct_methods *frames)
{
    g_autofree struct gct_method **functions = gct_cpu_functions_of_frames(frames);
    g_autoptr(GHashTable) by_name = gct_multimap_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < frames->all->len; i++)
        if (functions[i]->index == i)
            gct_multimap_add(by_name, gct_function_name(functions[i]), functions[i]);
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < frames->all->len; i++) {
        const char *name = gct_function_name(functions[i]);
        const GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
        const struct gct_location *location = functions[i]->location;
        if (!location || !namesakes || namesakes->len == 1) {
            g_ptr_array_add(labels, g_strdup(name));
            continue;
        }
        struct gct_location start = *location;
        start.line = location->start_line ? location->start_line : location->line;
        g_ptr_array_add(labels, gct_location_text(&start));
    }
    return labels;
}

GPtrArray *gct_label_allocating_frames(const struct gct_methods *frames)
{
    GPtrArray *labels = g_ptr_array_new();
    for (guint i = 0; i < frames->all->len; i++) {
        const struct gct_method *frame = frames->all->pdata[i];
        g_ptr_array_add(labels, (void *)(frame->location ? frame->location->text : frame->name));
    }
    return labels;
}

struct gct_table *gct_add_frame_table(const struct gct_methods *frames, const GPtrArray *labels,
                                      struct gct_column name, struct gct_result *result)
{
    static const struct gct_column columns[] = {
        {"name", NULL}, {"kind", NULL}, {"file", NULL}, {"line", NULL}};
    struct gct_table *table = gct_result_add_table(result, name, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < frames->all->len; i++) {
        const struct gct_method *frame = frames->all->pdata[i];
        gct_table_add_row(table, (struct gct_cell[]){gct_text_cell(labels->pdata[i]),
                                                     gct_flame_kind_cell(kind_of(frame)),
                                                     gct_file_cell(frame->location),
                                                     gct_line_cell(frame->location)});
    }
    return table;
}

static void add_cpu_graphs(const gct_stack_tree *tree, struct gct_result *result)
{
    g_autoptr(GPtrArray) labels = gct_label_cpu_frames(tree->methods);
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        struct path path = {.stack = weight->stack, .amount = weight->count};
        g_array_append_val(paths, path);
    }
    add_graph(tree, paths, labels, "cpu", GCT_CELL_COUNT, result);
    add_inverted_graph(paths, labels, "cpu_inverted", GCT_CELL_COUNT, result);
}

void gct_add_graphs_of_types(const gct_stack_tree *tree, bool has_stacks, const char *key,
                             const char *inverted_key, struct gct_result *result)
{
    g_autoptr(GPtrArray) labels = gct_label_allocating_frames(tree->methods);
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
    for (guint i = 0; i < tree->weights->len; i++) {
        const struct gct_weight *weight = gct_weight_at(tree, i);
        struct path path = {.type = weight->stack->method->name,
                            .stack = has_stacks ? weight->stack->caller : tree->empty,
                            .amount = weight->amount};
        g_array_append_val(paths, path);
    }
    if (has_stacks)
        add_graph(tree, paths, labels, key, GCT_CELL_BYTES, result);
    add_inverted_graph(paths, labels, inverted_key, GCT_CELL_BYTES, result);
}

void gct_report_flames(const struct gct_context *context, const gct_profile *profile,
                       struct gct_result *result)
{
    add_cpu_graphs(profile->cpu.tree, result);
    if (profile->allocations[GCT_ALLOCS_BY_TYPE]->groups->len == 0)
        return;
    bool has_stacks = gct_has_allocation_sites(profile->allocations[GCT_ALLOCS_BY_SITE]);
    gct_add_graphs_of_types(profile->stacks, has_stacks, "allocations", "allocations_inverted",
                            result);
    if (has_stacks)
        gct_add_allocation_stack_notices(context, profile, result);
}
