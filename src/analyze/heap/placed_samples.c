/* Looks up the address of each object among the places of the samples. */
#include "analyze/heap/placed_samples.h"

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
        /* An object that was born during the collection may not have its type yet. */
        uint64_t vtable =
            gct_origin_at(lifetimes, gct_sample_at(lifetimes, *sample)->origin)->vtable;
        if (gct_fits_sample(graph, object, vtable))
            g_array_append_vals(
                placed, &(struct gct_placed_sample){*sample, grouping->pattern_of[object]}, 1);
    }
    return placed;
}
