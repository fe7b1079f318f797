#include "analyze/snapshot/paths.h"

#include "analyze/snapshot/route.h"

enum rank { RANK_STATIC, RANK_OTHER, RANK_STACK, RANK_CONDITIONAL, RANK_WEAK };

static enum rank rank_of(const struct gct_root *root)
{
    if (root->hold != GCT_HOLD_STRONG)
        return root->hold == GCT_HOLD_WEAK ? RANK_WEAK : RANK_CONDITIONAL;
    if (root->is_static)
        return RANK_STATIC;
    return root->is_transient ? RANK_STACK : RANK_OTHER;
}

static void add_roots(gct_paths *paths, const gct_graph *graph, enum rank rank)
{
    for (uint32_t i = 0; i < graph->roots->len; i++) {
        uint32_t object = gct_root_at(graph, i)->object;
        if (rank_of(gct_root_at(graph, i)) != rank || paths->parents[object] != GCT_NONE)
            continue;
        paths->parents[object] = object;
        paths->order[paths->reached++] = object;
        gct_numbering_add(&paths->held, object);
        g_array_append_val(paths->holders, i);
    }
}

/* Follows the references of the objects reached, from the `next`. Returns how many it has done. */
static uint32_t spread(gct_paths *paths, const gct_graph *graph, uint32_t next)
{
    for (; next < paths->reached; next++) {
        uint32_t from = paths->order[next];
        if (paths->reached - next > 2 * GCT_AHEAD) {
            __builtin_prefetch(&graph->first_reference[paths->order[next + 2 * GCT_AHEAD]]);
            __builtin_prefetch(
                &graph->targets[graph->first_reference[paths->order[next + GCT_AHEAD]]]);
        }
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (paths->parents[to] != GCT_NONE)
                continue;
            paths->parents[to] = from;
            paths->order[paths->reached++] = to;
            if (paths->offsets && graph->offsets)
                paths->offsets[to] = graph->offsets[i];
        }
    }
    return next;
}

struct gct_paths *gct_paths_find(gct_graph *graph, enum gct_path_choice choice)
{
    gct_paths *paths = g_new(gct_paths, 1);
    *paths = (gct_paths){.order = GCT_NEW_ARRAY(uint32_t, graph->count),
                         .parents = gct_new_nones(graph->count),
                         .offsets = graph->offsets ? GCT_NEW_ARRAY(uint16_t, graph->count) : NULL,
                         .held = gct_numbering_new(),
                         .holders = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    add_roots(paths, graph, RANK_STATIC);
    add_roots(paths, graph, RANK_OTHER);
    bool shuns_stacks = choice == GCT_PATHS_LASTING || gct_legend_is_conservative(graph->legend);
    uint32_t done = shuns_stacks ? spread(paths, graph, 0) : 0;
    add_roots(paths, graph, RANK_STACK);
    done = spread(paths, graph, done);
    add_roots(paths, graph, RANK_CONDITIONAL);
    spread(paths, graph, done);
    g_clear_pointer(&graph->offsets, g_free);
    return paths;
}

void gct_paths_free(struct gct_paths *paths)
{
    g_free(paths->order);
    g_free(paths->parents);
    g_free(paths->offsets);
    gct_numbering_clear(&paths->held);
    g_array_unref(paths->holders);
    g_free(paths);
}

const char *gct_paths_field(const gct_paths *paths, const gct_graph *graph, uint32_t object)
{
    uint32_t parent = paths->parents[object];
    if (!paths->offsets || parent == object || paths->offsets[object] == GCT_FAR_OFFSET)
        return NULL;
    if (paths->offsets[object] == GCT_DOUBTFUL_OFFSET)
        return GCT_DOUBTFUL_FIELD;
    return gct_legend_field(graph->legend, gct_layout_of(graph, parent)->vtable,
                            paths->offsets[object]);
}
