/* Finds the objects that are held only ambiguously, by marking the graph twice: first along all
 * roots and references, and then along only the certain ones. */
#include "analyze/heap/ambiguous.h"

static void cut_references(gct_graph *graph)
{
    for (uint32_t from = 0; from < graph->count; from++)
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++)
            if (graph->certainty[graph->targets[i]] == GCT_CERTAIN &&
                (gct_is_ambiguous_reference(graph, i) || graph->certainty[from] == GCT_AMBIGUOUS))
                graph->targets[i] = GCT_NONE;
    gct_graph_compact_references(graph);
}

void gct_resolve_ambiguity(gct_graph *graph)
{
    graph->certainty = GCT_NEW_ARRAY0(uint8_t, graph->count);
    g_autofree uint32_t *queue = GCT_NEW_ARRAY(uint32_t, graph->count);
    struct gct_marking marking = {graph, graph->certainty, queue, false};
    gct_mark_from_roots(&marking, GCT_AMBIGUOUS);
    marking.skips_ambiguous = true;
    gct_mark_from_roots(&marking, GCT_CERTAIN);
    cut_references(graph);
    for (guint i = 0; i < graph->roots->len; i++) {
        struct gct_root *root = &g_array_index(graph->roots, struct gct_root, i);
        if (root->is_ambiguous && graph->certainty[root->object] == GCT_CERTAIN)
            root->strength = GCT_ROOT_WEAK;
    }
}
