/* Frees, checks, compacts, marks and searches an object graph. */
#include "analyze/heap/graph.h"

void gct_graph_free(gct_graph *graph)
{
    g_free(graph->addresses);
    g_free(graph->certainty);
    g_free(graph->sizes);
    g_free(graph->vtable_of);
    g_free(graph->first_reference);
    g_free(graph->targets);
    g_free(graph->offsets);
    g_array_unref(graph->vtables);
    g_array_unref(graph->roots);
    g_array_unref(graph->ephemerons);
    g_free(graph);
}

uint32_t gct_graph_weak_table(const gct_graph *graph, uint32_t key, uint32_t value)
{
    const struct gct_ephemeron *all = (const void *)graph->ephemerons->data;
    uint64_t wanted = gct_pair_key(key, value);
    size_t count = gct_count_keys_up_to(all, graph->ephemerons->len, sizeof *all, wanted);
    return count > 0 && all[count - 1].key_and_value == wanted ? all[count - 1].table : GCT_NONE;
}

uint32_t gct_graph_object_around(const gct_graph *graph, uint64_t address)
{
    uint32_t found = GCT_NONE;
    for (uint32_t object = 0; object < graph->count; object++) {
        uint64_t start = graph->addresses[object];
        if (start <= address && address - start < MAX(graph->sizes[object], 1) &&
            (found == GCT_NONE || start > graph->addresses[found]))
            found = object;
    }
    return found;
}

bool gct_mark_from(const struct gct_marking *marking, uint32_t object, uint8_t mark)
{
    const gct_graph *graph = marking->graph;
    uint8_t *marks = marking->marks;
    if (marks[object] >= mark)
        return false;
    marks[object] = mark;
    marking->queue[0] = object;
    for (uint32_t next = 0, queued = 1; next < queued; next++) {
        uint32_t from = marking->queue[next];
        for (uint32_t i = graph->first_reference[from]; i < graph->first_reference[from + 1]; i++) {
            uint32_t to = graph->targets[i];
            if (marks[to] >= mark ||
                (marking->skips_ambiguous && gct_is_ambiguous_reference(graph, i)))
                continue;
            marks[to] = mark;
            marking->queue[queued++] = to;
        }
    }
    return true;
}

void gct_mark_from_roots(const struct gct_marking *marking, uint8_t mark)
{
    for (guint i = 0; i < marking->graph->roots->len; i++) {
        const struct gct_root *root = gct_root_at(marking->graph, i);
        if (root->strength != GCT_ROOT_WEAK && !(marking->skips_ambiguous && root->is_ambiguous))
            gct_mark_from(marking, root->object, mark);
    }
}

void gct_graph_compact_references(gct_graph *graph)
{
    uint32_t kept = 0;
    uint32_t next = 0;
    for (uint32_t object = 0; object < graph->count; object++) {
        graph->first_reference[object] = kept;
        for (; next < graph->first_reference[object + 1]; next++) {
            graph->targets[kept] = graph->targets[next];
            if (graph->offsets)
                graph->offsets[kept] = graph->offsets[next];
            kept += graph->targets[kept] != GCT_NONE;
        }
    }
    graph->first_reference[graph->count] = graph->reference_count = kept;
}

static bool objects_are_valid(const gct_graph *graph)
{
    struct gct_numbering addresses = gct_numbering_new();
    uint64_t bytes = 0;
    bool is_valid = true;
    for (uint32_t object = 0; is_valid && object < graph->count; object++) {
        bytes += graph->sizes[object];
        is_valid = gct_number(&addresses, graph->addresses[object]) == object &&
                   graph->vtable_of[object] < graph->vtables->len &&
                   gct_type_of(graph, object) < gct_metadata_type_count(graph->metadata);
    }
    gct_numbering_clear(&addresses);
    return is_valid && bytes == graph->bytes;
}

static bool references_are_valid(const gct_graph *graph, uint32_t object)
{
    uint32_t end = graph->first_reference[object + 1];
    if (end < graph->first_reference[object] || end > graph->reference_count)
        return false;
    for (uint32_t i = graph->first_reference[object]; i < end; i++) {
        if (graph->targets[i] >= graph->count)
            return false;
        if ((gct_is_ambiguous_reference(graph, i) || gct_is_held_ambiguously(graph, object)) &&
            (!graph->certainty || graph->certainty[graph->targets[i]] == GCT_CERTAIN))
            return false;
    }
    return true;
}

bool gct_graph_check(const gct_graph *graph)
{
    if (graph->first_reference[0] != 0 ||
        graph->first_reference[graph->count] != graph->reference_count ||
        graph->guessed_roots > graph->roots->len || !objects_are_valid(graph))
        return false;
    for (uint32_t object = 0; object < graph->count; object++)
        if (!references_are_valid(graph, object))
            return false;
    for (guint i = 0; i < graph->roots->len; i++)
        if (gct_root_at(graph, i)->object >= graph->count)
            return false;
    return true;
}

bool gct_fits_sample(const gct_graph *graph, uint32_t object, uint64_t vtable)
{
    if (vtable == gct_vtable_of(graph, object)->address)
        return true;
    const gct_names *names = graph->context->names;
    const char *type = gct_type_name_of(graph, object);
    const char *sampled =
        gct_names_find(names, GCT_NAMES_TYPE, vtable, graph->snapshot->last_entry).text;
    return sampled && gct_types_have_sites(names) &&
           gct_role_of_type(names, type) != GCT_ROLE_UNSTATED &&
           (sampled == type || gct_site_of_type(names, sampled).site);
}
