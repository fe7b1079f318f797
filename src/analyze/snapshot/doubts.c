#include "analyze/snapshot/doubts.h"

struct search {
    gct_graph *graph;
    uint32_t *queue;
    uint32_t queued;
};

static bool is_doubtful(const gct_graph *graph, uint32_t reference)
{
    return graph->offsets && graph->offsets[reference] == GCT_DOUBTFUL_OFFSET;
}

static void reach(struct search *search, uint32_t object, enum gct_certainty certainty)
{
    if (search->graph->certainty[object] != GCT_UNREACHED)
        return;
    search->graph->certainty[object] = (uint8_t)certainty;
    search->queue[search->queued++] = object;
}

/* The second search goes on from all that the first has reached. */
static void spread(struct search *search, enum gct_certainty certainty)
{
    const gct_graph *graph = search->graph;
    bool takes_doubts = certainty == GCT_DOUBTFUL;
    for (guint i = 0; i < graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        if (root->hold != GCT_HOLD_WEAK && (takes_doubts || !root->is_doubtful))
            reach(search, root->object, certainty);
    }
    for (uint32_t next = 0; next < search->queued; next++) {
        uint32_t from = search->queue[next];
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (takes_doubts || !is_doubtful(graph, i))
                reach(search, graph->targets[i], certainty);
    }
}

static void cut_references(gct_graph *graph)
{
    for (uint32_t from = 0; from < graph->count; from++)
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (graph->certainty[graph->targets[i]] == GCT_CERTAIN &&
                (is_doubtful(graph, i) || graph->certainty[from] == GCT_DOUBTFUL))
                graph->targets[i] = GCT_NONE;
    gct_graph_drop_cut_references(graph);
}

void gct_settle_doubts(gct_graph *graph)
{
    graph->certainty = GCT_NEW_ARRAY0(uint8_t, graph->count);
    g_autofree uint32_t *queue = GCT_NEW_ARRAY(uint32_t, graph->count);
    struct search search = {graph, queue, 0};
    spread(&search, GCT_CERTAIN);
    uint32_t certain = search.queued;
    spread(&search, GCT_DOUBTFUL);
    graph->doubtful_count = search.queued - certain;
    for (uint32_t i = certain; i < search.queued; i++)
        graph->doubtful_bytes += graph->sizes[queue[i]];
    cut_references(graph);
    for (guint i = 0; i < graph->roots->len; i++) {
        struct gct_root *root = &g_array_index(graph->roots, struct gct_root, i);
        if (root->is_doubtful && graph->certainty[root->object] == GCT_CERTAIN)
            root->hold = GCT_HOLD_WEAK;
    }
}
