/* Totals a snapshot's objects by type, and counts the references between types. */
#include "analyze/heap/census.h"

#include <string.h>

/* Counts the references from the objects of one type to those of another. */
struct pair {
    uint32_t from;
    uint32_t to;
    uint64_t references;
};

static void clear_row(void *row)
{
    g_array_unref(((struct gct_type_census *)row)->referrers);
}

static int compare_rows(const void *left, const void *right)
{
    const struct gct_type_census *a = left;
    const struct gct_type_census *b = right;
    return a->bytes != b->bytes ? gct_order(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static int compare_referrers(const void *left, const void *right)
{
    const struct gct_referrer *a = left;
    const struct gct_referrer *b = right;
    return a->references != b->references ? gct_order(b->references, a->references)
                                          : strcmp(a->name, b->name);
}

/* Several vtables may share a type. This goes through the graph's vtables, and not through all the
 * types in the metadata, so that the types of other snapshots cost no time. */
static void add_types(gct_census *census, const gct_graph *graph)
{
    struct gct_numbering types = gct_numbering_new();
    g_autofree uint32_t *row_of_vtable = GCT_NEW_ARRAY(uint32_t, graph->vtables->len);
    for (guint i = 0; i < graph->vtables->len; i++) {
        uint32_t type = g_array_index(graph->vtables, struct gct_graph_vtable, i).type;
        row_of_vtable[i] = gct_number(&types, type);
        if (row_of_vtable[i] < census->types->len)
            continue;
        struct gct_type_census row = {.type = type,
                                      .name = gct_metadata_type_name(graph->metadata, type),
                                      .referrers =
                                          g_array_new(FALSE, FALSE, sizeof(struct gct_referrer))};
        g_array_append_val(census->types, row);
    }
    gct_numbering_clear(&types);
    struct gct_type_census *all = (void *)census->types->data;
    for (uint32_t object = 0; object < graph->count; object++) {
        struct gct_type_census *row = &all[row_of_vtable[graph->vtable_of[object]]];
        row->count++;
        row->bytes += graph->sizes[object];
    }
    for (guint i = 0; i < graph->roots->len - graph->guessed_roots; i++) {
        const struct gct_root *root = gct_root_at(graph, i);
        struct gct_type_census *row = &all[row_of_vtable[graph->vtable_of[root->object]]];
        row->root_references++;
        row->pinning_references += root->pins;
    }
    /* A type has no objects if all of them were duplicates, which the graph has dropped. */
    for (guint row = census->types->len; row-- > 0;)
        if (all[row].count == 0)
            g_array_remove_index_fast(census->types, row);
    g_array_sort(census->types, compare_rows);
    for (guint row = 0; row < census->types->len; row++)
        gct_numbering_add(&census->rows, gct_census_row(census, row)->type);
}

void gct_census_add_referrers(gct_census *census, const gct_graph *graph)
{
    g_auto(gct_keyed_array) pairs = gct_keyed_array_new(sizeof(struct pair));
    for (uint32_t object = 0; object < graph->count; object++) {
        uint32_t from = gct_type_of(graph, object);
        for (uint32_t i = graph->first_reference[object]; i < graph->first_reference[object + 1];
             i++) {
            __builtin_prefetch(&graph->vtable_of[gct_target_to_prefetch(graph, i)]);
            uint32_t to = gct_type_of(graph, graph->targets[i]);
            struct pair *pair = gct_keyed_item(&pairs, gct_pair_key(from, to));
            *pair = (struct pair){from, to, pair->references + 1};
        }
    }
    gct_numbering_clear(&pairs.keys); /* to keep peak memory low */
    for (guint i = 0; i < pairs.items->len; i++) {
        struct pair pair = g_array_index(pairs.items, struct pair, i);
        struct gct_referrer referrer = {gct_metadata_type_name(graph->metadata, pair.from),
                                        pair.references};
        g_array_append_val(gct_census_find(census, pair.to)->referrers, referrer);
    }
    for (guint row = 0; row < census->types->len; row++)
        g_array_sort(gct_census_row(census, row)->referrers, compare_referrers);
}

gct_census *gct_census_of(const gct_graph *graph)
{
    gct_census *census = g_new(gct_census, 1);
    *census = (gct_census){graph ? graph->bytes : 0,
                           g_array_new(FALSE, FALSE, sizeof(struct gct_type_census)),
                           gct_numbering_new()};
    g_array_set_clear_func(census->types, clear_row);
    if (graph)
        add_types(census, graph);
    return census;
}

void gct_census_free(gct_census *census)
{
    g_array_unref(census->types);
    gct_numbering_clear(&census->rows);
    g_free(census);
}

const struct gct_type_census *gct_census_find(const gct_census *census, uint32_t type)
{
    uint32_t row = gct_numbering_find(&census->rows, type);
    return row == GCT_NONE ? NULL : gct_census_row(census, row);
}
