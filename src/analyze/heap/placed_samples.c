/* Looks up the address of each object among the places of the samples. */
#include "analyze/heap/placed_samples.h"

/* An object that was born during the collection may not have its type yet. But a language may have
 * several vtables for one name, and may name some objects only in snapshots. */
static bool has_type_of(const gct_graph *graph, uint32_t object,
                        const struct gct_sample_origin *origin)
{
    const gct_names *names = graph->context->names;
    const char *type = gct_type_name_of(graph, object);
    return origin->vtable == gct_vtable_of(graph, object)->address || origin->type == type ||
           (gct_site_of_type(names, origin->type).site &&
            gct_role_of_type(names, type) != GCT_ROLE_UNSTATED);
}

GArray *gct_place_samples(const gct_lifetimes *lifetimes, const gct_graph *graph,
                          const gct_grouping *grouping)
{
    GArray *placed = g_array_new(FALSE, FALSE, sizeof(struct gct_placed_sample));
    const GArray *places =
        gct_sample_places(lifetimes, graph->snapshot->first_entry, graph->snapshot->last_entry);
    if (!places)
        return placed;
    g_auto(gct_keyed_array) samples = gct_keyed_array_new(sizeof(uint32_t));
    for (guint i = 0; i < places->len; i++) {
        const struct gct_sample_place *place = &g_array_index(places, struct gct_sample_place, i);
        *(uint32_t *)gct_keyed_item(&samples, place->address) =
            gct_numbering_find(&lifetimes->sample_indexes, place->number);
    }
    for (uint32_t object = 0; object < graph->count; object++) {
        const uint32_t *sample = gct_keyed_find(&samples, graph->addresses[object]);
        if (!sample || *sample == GCT_NONE)
            continue;
        if (has_type_of(graph, object,
                        gct_origin_at(lifetimes, gct_sample_at(lifetimes, *sample)->origin)))
            g_array_append_vals(
                placed, &(struct gct_placed_sample){*sample, grouping->pattern_of[object]}, 1);
    }
    return placed;
}
